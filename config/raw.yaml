# A small simulated study that starts from raw scans, with known motion, slice timing and head shapes.
# To finish in minutes it has few participants, short runs, large voxels and little noise.
seed: 2023
results: results/raw

simulate:
  participants: 8
  bold:
    raw: {without_t1: [08]}
    voxel_size: 5
    tr: 3
    noise: 0.5
    phases:
      split: {duration: 4, gap: [1, 3]}
      response: {duration: 1, gap: [1, 3]}

data:
  levels: {context: [unidentified, identified]}
  derived: {inequity: dictator - recipient}

imaging:
  preprocessing: {voxel_size: 4}   # the default is 2
  glms:
    inequity:
      events:
        split: {by: context, modulators: [inequity]}
        response: {}
      contrasts:
        inequity: (split[identified]:inequity + split[unidentified]:inequity) / 2
        interaction: split[identified]:inequity - split[unidentified]:inequity
  groups:
    inequity: {maps: inequity/inequity}
    interaction: {maps: inequity/interaction}
