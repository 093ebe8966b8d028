// The lecture's model: each cell has its own log-odds, and cells share nothing.
// On one stratum that holds everybody it is the total-effect model.
data {
  int<lower=1> D; // strata
  int<lower=2> G; // groups
  array[D * G] int<lower=0> trials; // the first group's strata, then the second's, ...
  array[D * G] int<lower=0, upper=trials> successes;
  real prior_cell_mean;
  real<lower=0> prior_cell_sd;
}
transformed data {
  // With its constant the log-likelihood stays small, so the energy keeps its digits.
  real log_ways = sum(lchoose(trials, successes));
}
parameters {
  vector[D * G] log_odds;
}
model {
  log_odds ~ normal(prior_cell_mean, prior_cell_sd);
  successes ~ binomial_logit(trials, log_odds);
  target += log_ways;
}
generated quantities {
  real log_prior = normal_lpdf(log_odds | prior_cell_mean, prior_cell_sd);
}
