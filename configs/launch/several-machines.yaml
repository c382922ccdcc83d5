# On each machine, with num_processes counted over all of them:
# accelerate launch --config_file configs/launch/several-machines.yaml --num_machines 2 --num_processes 16 \
#     --machine_rank N --main_process_ip HOST -m styleprint train --run /a/shared/folder ...
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 2
machine_rank: 0
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: "no" # the recipe's precision is the one that counts
use_cpu: false
