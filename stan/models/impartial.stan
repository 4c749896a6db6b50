/*
summary: aversion to a gap between the others, in either direction, other than a tolerated one
parameters: {delta: [0, 10], eta: [0, 12], lambda: [0, 10]}
inverse_temperature: lambda
latents: [utility, aversion]
*/
// The cost of the split as it stands, before any punishment.
vector aversion(vector delta, vector eta, vector dictator, vector recipient) {
  return delta .* abs(dictator - recipient - eta);
}

vector utility(vector delta, vector eta, vector option, vector dictator, vector recipient, vector endowment,
               vector impact) {
  return endowment - option - aversion(delta, eta, dictator - impact .* option, recipient);
}
