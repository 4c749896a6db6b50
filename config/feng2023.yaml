# Feng, Tian & Luo (2023), J Neurosci 43:8018: third-party punishment, with the authors' public data.
seed: 2023
results: results/feng2023

data:
  trials:
    url: https://raw.githubusercontent.com/SummerTian00/identifiability-on-third-party-punishment/ed044c9d191b042277ca470fd0c5de5f0adc95e2/behavior/comp_modeling/modeling/all_data.csv
    sha256: 1edcf85d0b23e8425228f250e931235ff4f3800042e91dd9983083a3f9e39238
    local: ../shared/data/feng2023/all_data.csv
  participants:
    url: https://raw.githubusercontent.com/SummerTian00/identifiability-on-third-party-punishment/ed044c9d191b042277ca470fd0c5de5f0adc95e2/behavior/mediation/mediation_data.csv
    sha256: 61e309c4c11c6f68aca834221241bf52db460e29d55c10a1ed6d93ef433e6000
    local: ../shared/data/feng2023/mediation_data.csv
  columns: {subject: [subid, sub], dictator: xd, recipient: xv, context: cond}
  levels: {context: {1: unidentified, 2: identified}}
  derived: {inequity: dictator - recipient, run: (trial > 40) + 1}
  order: [trial]
  tables:
    ratings:
      file:
        url: https://raw.githubusercontent.com/SummerTian00/identifiability-on-third-party-punishment/ed044c9d191b042277ca470fd0c5de5f0adc95e2/behavior/lmm/all_data_post_rating.csv
        sha256: 925a22d8b0642ba84beeb7661a6d435578ce313f7b6ad2e73f145b17459910fd
        local: ../shared/data/feng2023/all_data_post_rating.csv
      columns:
        subject: subjid
        dictator: xv   # xd and xv are swapped in this file
        recipient: xd
        context: cond
        valence: val
        arousal: aro
        responsibility: resp
        fairness: fair
      levels: {context: {1: unidentified, 2: identified}}
      derived: {inequity: dictator - recipient}

mixed_models:
  punishment:
    # As in the paper, context is tested at zero inequity, and inequity in the unidentified context.
    <<: &as_published {coding: treatment, center: false, test: likelihood_ratio}
    formula: choice ~ inequity * context + (1 + inequity:context | subject)
  valence: {<<: *as_published, table: ratings, formula: "valence ~ inequity * context + (1 + inequity:context | subject)"}
  arousal: {<<: *as_published, table: ratings, formula: "arousal ~ inequity * context + (1 + inequity:context | subject)"}
  responsibility: {<<: *as_published, table: ratings, formula: "responsibility ~ inequity * context + (1 + inequity:context | subject)"}
  fairness: {<<: *as_published, table: ratings, formula: "fairness ~ inequity * context + (1 + inequity:context | subject)"}

task: {options: [0, 2, 4, 6], endowment: 6, impact: 2}
models:
  M1: {model: egocentric}
  M2: {model: impartial, by: {delta: context}, fixed: {eta: 0}}
  M3: {model: impartial, by: {eta: context}}
  M4: {model: vicarious, by: {delta: context}, fixed: {eta: 0}}
  M5: {model: vicarious, by: {eta: context}}
priors: feng2023
sampler: {algorithm: nuts, chains: 3, warmup: 2000, draws: 2000}
recovery: {simulations: 50}
sensitivity: {priors: [feng2023_wide]}

traits:
  variables:
    shift: winner.eta[unidentified] - winner.eta[identified]
    punishment: {mean: choice, by: context, difference: [identified, unidentified]}
  correlations: {traits: [EC, SDO]}
  mediations:
    empathy: {predictor: EC, mediator: shift, outcome: punishment}

# The paper's imaging settings. Its scans are not public, so `bids: null` skips the stage; name your own to run it.
imaging:
  bids: null
  derivatives: null
  smoothing: 8
  high_pass: 80
  confounds: []
  mask_threshold: 0.8
  glms:
    inequity:
      orthogonalize: true
      events:
        split: {by: context, modulators: [inequity]}
        response: {}
      contrasts:
        inequity: (split[identified]:inequity + split[unidentified]:inequity) / 2
        context: split[identified] - split[unidentified]
        interaction: split[identified]:inequity - split[unidentified]:inequity
  decoding:
    fairness: {glm: inequity, events: split, labels: inequity > 2, by: context, radius: 4}
  ppi:
    coupling:
      glm: inequity
      center: false
      hrf_derivatives: none
      seeds:
        ventral_insula: {cluster: interaction, near: [-34, 18, -16]}
        dorsal_insula: {cluster: decoding, near: [-26, 26, 14]}
        dacc: {cluster: decoding, near: [6, 12, 34]}
      contrasts:
        context: split[unidentified] - split[identified]
  groups:
    inequity: {maps: inequity/inequity}
    context: {maps: inequity/context}
    interaction: {maps: inequity/interaction}
    shift:
      maps: inequity/interaction
      covariates: {shift: "winner.eta[unidentified] - winner.eta[identified]"}
    decoding: {maps: [fairness/identified, fairness/unidentified], direction: both}
    ventral_insula: {maps: coupling/ventral_insula/context}
    dorsal_insula: {maps: coupling/dorsal_insula/context}
    dacc: {maps: coupling/dacc/context}
  regions:
    a_priori: {preset: feng2023}
  # As in SPM, each table covers one direction. A group test with `direction: negative` gives the other.
  inference: {cluster_p: 0.001, alpha: 0.05, method: random_field, direction: positive, min_coverage: 1}

figures:
  labels:
    choice: Punishment (points)
    inequity: Inequity (points)
    context: Context
    identified: Identified
    unidentified: Unidentified
    valence: Valence (rating)
    arousal: Arousal (rating)
    responsibility: Responsibility (rating)
    fairness: Fairness (rating)
    eta: η (points)
    shift: Shift in η (points)
    punishment: Extra punishment when identified (points)
    EC: Empathic concern (score)
    SDO: Social dominance (score)

published:
  paper: Feng, Tian & Luo (2023)
  note: >-
    The authors' predictive correlations are given per simulation, and ours are with the real choices.
    The paper's scans are not public, so its maps cannot be compared.
  values:
    Participants: {table: comparison/ranking, row: {unit: subject, winner: true}, column: observations, value: 27, source: The authors' released data}
    Winning model: {table: comparison/ranking, row: {unit: trial, winner: true}, column: model, value: M5, source: Abstract}
    "η, identified − unidentified: t(26)":
      {<<: &shift {table: fits/winner/group, row: {parameter: eta, kind: difference}, source: The authors' released estimates}, column: t, value: "-2.44"}
    "η, identified − unidentified: p": {<<: *shift, column: p, value: ".022"}
    Recovery r of δ:
      {<<: &recovery {table: recovery/parameters, column: mean_r, source: Mean of the authors' released simulations}, row: {parameter: delta}, value: ".935"}
    Recovery r of η, unidentified: {<<: *recovery, row: {parameter: eta, level: unidentified}, value: ".981"}
    Recovery r of η, identified: {<<: *recovery, row: {parameter: eta, level: identified}, value: ".976"}
    Recovery r of λ: {<<: *recovery, row: {parameter: lambda}, value: ".857"}
    Predictive r by participant: {<<: *recovery, table: validation/summary, row: {level: subject}, column: r, value: ".993"}
    Predictive r over single trials: {<<: *recovery, table: validation/summary, row: {level: trial}, column: r_single_trials, value: ".928"}
