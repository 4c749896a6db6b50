/*
summary: the chosen option's value moves toward the outcome at a constant rate
parameters:
  alpha: [0, 1]
  tau: [0, 10]
  initial: [worst, best]
  intercept: [-5, 5]
  slope: [-10, 10]
  noise: [0.01, 2]
fixed: {initial: neutral_outcome}
inverse_temperature: tau
response_sd: noise
states: [value]
latents: [value, pe, outcome, rate]
*/
vector initial_value(vector initial) {
  return initial;
}

vector pe(vector value, vector outcome) {
  return outcome - value;
}

vector rate(vector alpha) {
  return alpha;
}

vector next_value(vector value, vector outcome, vector alpha) {
  return value + alpha .* pe(value, outcome);
}

vector utility(vector value) {
  return value;
}

// Measured from where values start, so that the intercept of a slow learner does not trade off against the slope.
vector response_mean(vector value, vector intercept, vector slope, vector neutral_outcome) {
  return intercept + slope .* (value - neutral_outcome);
}
