/*
summary: a learning rate that follows each option's recent surprise (Li et al. 2011)
extends: rescorla_wagner
parameters: {kappa: [0, 1], omega: [0, 1], attention: [0, 1], slope_associability: [-10, 10]}
fixed: {attention: 1}
states: [value, associability]
latents: [value, associability, pe, outcome, rate]
*/
vector initial_associability(vector attention) {
  return attention;
}

vector rate(vector associability, vector kappa) {
  return kappa .* associability;
}

vector next_value(vector value, vector associability, vector outcome, vector kappa) {
  return value + rate(associability, kappa) .* pe(value, outcome);
}

// Surprise is a share of the outcomes' range, which keeps the rate below 1 in any currency.
vector next_associability(vector value, vector associability, vector outcome, vector omega, vector worst, vector best) {
  return associability + omega .* (abs(pe(value, outcome) ./ (best - worst)) - associability);
}

vector response_mean(vector value, vector associability, vector intercept, vector slope, vector slope_associability,
                     vector neutral_outcome) {
  return intercept + slope .* (value - neutral_outcome) + slope_associability .* (associability - 0.5);
}
