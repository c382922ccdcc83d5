#!/bin/bash
# From any folder, with styleprint's environment active:
#     sbatch slurm.sbatch --config imagenet --shards s3://bucket/imagenet --run RUN
# RUN must be on a file system that all nodes share. A job that is pre-empted or runs out of time saves, is requeued,
# and resumes. The imagenet recipe's batch of 256 gives these eight GPUs 32 images each, as in MoCo's paper. With more
# GPUs, raise --contrastive.batch_size and lower --contrastive.steps in proportion.
#SBATCH --job-name=styleprint
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=48
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@300
set -euo pipefail

first_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
# The node's address, since the other nodes need not know it by SLURM's name for it.
address=$(scontrol show node "$first_node" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')
# The launcher kills its processes this many seconds after SIGTERM.
export TORCH_ELASTIC_SHUTDOWN_TIMEOUT=240

# Five minutes before the time limit, tell the training to save and stop.
out_of_time=false
trap 'out_of_time=true; scancel --signal=TERM "$SLURM_JOB_ID"' USR1

# The single quotes leave SLURM_NODEID for each node to fill in.
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    bash -c 'exec accelerate launch --machine_rank "$SLURM_NODEID" "$@"' launch \
    --multi_gpu --num_machines "$SLURM_NNODES" --num_processes "$((SLURM_NNODES * SLURM_GPUS_ON_NODE))" \
    --main_process_ip "$address" --main_process_port "${MASTER_PORT:-$((20000 + SLURM_JOB_ID % 10000))}" \
    --rdzv_backend static --mixed_precision no --dynamo_backend no -m styleprint train "$@" &
status=0
wait $! || status=$?
if $out_of_time; then
    wait # the signal ended the first wait early
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
