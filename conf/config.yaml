seed: 0
name: daframe
output_dir: outputs
