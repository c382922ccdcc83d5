# accelerate launch --config_file configs/launch/one-machine.yaml --num_processes 8 -m styleprint train ...
# One process for each GPU. With no GPU, the same file starts CPU processes.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
mixed_precision: "no" # the recipe's precision is the one that counts
use_cpu: false
