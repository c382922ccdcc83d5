# Photos, artwork and icons: what is the same all over an image. Both networks are pretrained and frozen.
image: {size: 128, channels: 3, fit: stretch, ground: visible}
content: {source: "timm:mobilenetv3_large_100.ra_in1k", size: 128}
augment:
  groups: [geometry, lighting, colour, texture]
  crop: 0.2
  flip: true
  zoom: [1, 1]
  aspect: 0
  shift: 0
  perspective: 0
  jitter_probability: 0.8
  blur_probability: 0.5
cvae:
  network: null
  steps: 250
  most_passes: 40 # with more, the decoder would learn a few images by heart
  style_dim: 128
  decoder: mlp
  decode_size: 32
  learning_rate: 0.002
  augment: false
  error_values: 1024
  kl_weight: 0.05
  critic_width: 256
  on_sphere: true
  anchor: {descriptor: parts, weight: 1000, from_partners: 0.6}
