#!/bin/bash
# From the checkout: sbatch configs/launch/slurm.sbatch --config imagenet --shards s3://bucket/imagenet --run RUN
# RUN must be on a file system that all nodes share. A pre-empted job saves, is requeued, and resumes.
#SBATCH --job-name=styleprint
#SBATCH --nodes=8
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=96
#SBATCH --requeue
#SBATCH --signal=TERM@120
set -euo pipefail

first_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
# The single quotes leave SLURM_NODEID for each node to fill in.
srun --kill-on-bad-exit bash -c 'exec accelerate launch --machine_rank "$SLURM_NODEID" "$@"' launch \
    --config_file configs/launch/several-machines.yaml \
    --num_machines "$SLURM_NNODES" --num_processes "$((SLURM_NNODES * 8))" --main_process_ip "$first_node" \
    train/cvae.py "$@"
