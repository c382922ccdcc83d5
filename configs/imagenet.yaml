# MoCo v2 pretraining: 200 epochs of ImageNet at batch 256, with the published optimiser, queue and temperature.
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
contrastive:
  method: moco
  network: resnet50
  steps: 1000900
  batch_size: 256
  source_size: 320
  log_every: 100
  monitor_every: 5000
  checkpoint_every: 5000
cvae: {network: resnet50, kl_weight: 1, mine_weight: 0.01, style_dim: 128, steps: 100000}
