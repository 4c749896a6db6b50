/*
summary: aversion to inequity between oneself and each of the others
parameters: {alpha: [0, 10], lambda: [0, 10]}
inverse_temperature: lambda
latents: [utility]
*/
vector utility(vector alpha, vector option, vector dictator, vector recipient, vector endowment, vector impact) {
  return endowment - option
         - alpha .* (abs(dictator - impact .* option - (endowment - option)) + abs(recipient - (endowment - option)));
}
