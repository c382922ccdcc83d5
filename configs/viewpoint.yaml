# Photos of objects: the viewpoint, or any look that lies in the layout and is not the same all over an image.
image: {size: 128, channels: 3, fit: stretch, ground: visible}
content: {source: "timm:vit_small_patch14_dinov2.lvd142m", size: 112}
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
  steps: 600
  decoder: mlp
  decode_size: 32
  learning_rate: 0.002
  augment: false
  error_values: 1024
  kl_weight: 0.05
  critic_width: 256
  on_sphere: true
  neighbourhood: 0.05
  anchor:
    descriptor: timm:resnet18.a1_in1k
    weight: 100
    subtract_content: false
    same_content: 0.12
    from_partners: 1
