# The demo: the glyphs recipe, shortened, for 26 letters.
image: {size: 32, channels: 1, fit: letters, ground: visible}
augment:
  groups: [stroke, geometry]
  shear: 0.45
  rotation: 10
  elastic: 0.08
contrastive:
  method: simclr
  steps: 600
  optimiser: adamw
  learning_rate: 0.003
  weight_decay: 0.05
  temperature: 0.2
cvae:
  steps: 1200
  style_dim: 32
  decoder: mlp
  learning_rate: 0.002
  augment: false
  refit: 0.5
  error_values: 1024
  kl_weight: 0.05
  critic_width: 256
  neighbourhood: 0.015
  on_sphere: true
  anchor: {descriptor: patches, weight: 100, from_partners: 0.75}
