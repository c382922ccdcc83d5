# Handwritten characters: thickness, slant and proportions.
image: {size: 32, channels: 1, fit: pad, ground: visible}
augment:
  groups: [stroke, geometry]
  aspect: 0.2
  shear: 0.45
  rotation: 10
  elastic: 0.08
contrastive:
  method: simclr
  steps: 1200
  optimiser: adamw
  learning_rate: 0.003
  weight_decay: 0.05
  temperature: 0.5
cvae:
  steps: 1000
  most_steps: 1000 # trained for longer, so strong a critic starts to remove style too
  style_dim: 16
  decoder: mlp
  learning_rate: 0.002
  augment: false
  variation: 0.8
  error_values: 1024
  kl_weight: 0.2
  mine_weight: 15
  critic_width: 256
  neighbourhood: 0.07
  bank: 4096
  hsic_weight: 15
  emphasis: 0.5
