# Yasutomi and Tanaka, Table 1, row MNIST. The paper trains stage one on EMNIST ByClass: train it on those
# shards with this recipe, and give that run to stage two as --content.source.
# The paper gives no step counts, batch sizes or augmentation sizes; those here are ours.
image: {size: 32, channels: 1, fit: pad, ground: visible}
augment:
  groups: [geometry, lighting, texture]
  zoom: [0.74, 1.16]
  aspect: 0.15
  shift: 0.15
  perspective: 0.15
  blur: [0.1, 1.3]
  brightness: 0.4
  contrast: 0.4
contrastive: {method: moco, network: resnet18, steps: 50000, monitor_every: 2500, checkpoint_every: 2500}
cvae:
  network: resnet18
  kl_weight: 0.1
  mine_weight: 0.01
  style_dim: 32
  steps: 20000
  monitor_every: 2500
  checkpoint_every: 2500
