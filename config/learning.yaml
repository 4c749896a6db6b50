# A simulated study of reversal learning, in which the truth is known. It needs no network.
seed: 2020
results: results/learning

simulate:
  design: learning
  participants: 20
  runs: 2
  trials: 50
  schedule: {probabilities: [0.8, 0.2], reverse_every: 16, jitter: 4}

task:
  options: [1, 2]
  reset: [run]
  schedule: {probabilities: [chance_1, chance_2]}
models:
  one_rate: {model: rescorla_wagner}
  two_rates: {model: dual_rate}
sampler: {chains: 4, warmup: 400, draws: 600}
recovery: {simulations: 5, pooling: 3}

accuracy:
  task: {trials: 50, schedule: {probabilities: [0.8, 0.2], reverse_every: 16, jitter: 4}, show: one_rate}
