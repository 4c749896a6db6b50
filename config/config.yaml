# The demo: a simulated study of third-party punishment, in which the truth is known.
# To finish in minutes it uses shorter chains and fewer simulations than the paper (config/feng2023.yaml).
seed: 2023
results: results

simulate:
  design: punishment
  participants: 27
  bold: {voxel_size: 4}

data:
  levels: {context: [unidentified, identified]}
  derived: {inequity: dictator - recipient}

mixed_models:
  punishment: choice ~ inequity * context + (1 + inequity:context | subject)

task: {options: [0, 2, 4, 6], endowment: 6, impact: 2}
models:
  M1: {model: egocentric}
  M2: {model: impartial, by: {delta: context}, fixed: {eta: 0}}
  M3: {model: impartial, by: {eta: context}}
  M4: {model: vicarious, by: {delta: context}, fixed: {eta: 0}}
  M5: {model: vicarious, by: {eta: context}}
sampler: {chains: 4, warmup: 500, draws: 750}
recovery: {simulations: 10}
model_recovery: {simulations: 2, models: [M4, M5]}
sensitivity: {priors: [feng2023]}
uncertainty: {draws: 20, permutations: 500}

traits:
  variables:
    shift: winner.eta[unidentified] - winner.eta[identified]
    punishment: {mean: choice, by: context, difference: [identified, unidentified]}
  correlations: {traits: [empathy, dominance]}
  mediations:
    empathy: {predictor: empathy, mediator: shift, outcome: punishment}

imaging:
  smoothing: 8
  high_pass: 128
  confounds: [motion]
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
    shift:
      maps: inequity/interaction
      covariates: {shift: "winner.eta[unidentified] - winner.eta[identified]"}
  regions:
    left_insula: {sphere: [-34, 20, -8], radius: 16}
