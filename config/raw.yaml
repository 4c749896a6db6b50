# A small simulated study that starts from raw scans, with known motion, slice timing and head shapes.
# To finish in minutes it has few participants, short runs, large voxels and strong effects.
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
    effects:
      inequity: {at: [-32, 22, 0], event: split, modulator: dictator - recipient, amplitude: 0.6, sd: 0.1}
      interaction:
        at: [-34, 18, -16]
        event: split
        modulator: dictator - recipient
        factor: (context == 'identified') - 0.5
        amplitude: 1.2
        sd: 0.2
      pattern:
        at: [6, 12, 34]
        pattern: true
        event: split
        modulator: dictator - recipient > 2
        factor: context == 'identified'
        amplitude: 1.5
        sd: 0.1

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
  decoding:   # in native space
    fairness:
      glm: inequity
      events: split
      labels: inequity > 2
      by: context
      radius: 2.5
      regions: {dacc: {sphere: [6, 12, 34], radius: 10}}
  groups:
    inequity: {maps: inequity/inequity}
    interaction: {maps: inequity/interaction}
    decoding: {maps: [fairness/identified, fairness/unidentified]}
