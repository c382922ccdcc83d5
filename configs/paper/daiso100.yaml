# Yasutomi and Tanaka, Table 1, row DAISO-100. The paper's content model is MoCo v2 trained on ImageNet: give the
# public checkpoint, or a run of the imagenet recipe, as --content.source. Without one, stage one trains on these shards.
# The paper gives no step counts or batch sizes; those here are ours.
image: {size: 224, channels: 3, fit: crop, ground: visible}
augment: # MoCo v2's
  groups: [geometry, lighting, colour, texture]
  crop: 0.2
  flip: true
  zoom: [1, 1]
  aspect: 0
  shift: 0
  perspective: 0
  brightness: 0.4
  contrast: 0.4
  saturation: 0.4
  hue: 0.1
  jitter_probability: 0.8
  grey_probability: 0.2
  blur: [0.1, 2.0]
  blur_probability: 0.5
contrastive: {method: moco, network: resnet50, steps: 20000, source_size: 320}
cvae:
  network: resnet50
  kl_weight: 1
  mine_weight: 0.001
  style_dim: 128
  steps: 20000
  batch_size: 128
