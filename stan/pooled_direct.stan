// Direct effect: a cell's log-odds is its stratum's level a, plus its group's effect b, plus
// an interaction of scale tau. A stratum's level may depend on who applies to it (gamma).
data {
  int<lower=1> D; // strata
  int<lower=2> G; // groups
  array[D * G] int<lower=0> trials; // the first group's strata, then the second's, ...
  array[D * G] int<lower=0, upper=trials> successes;
  matrix[D, G] share; // each stratum's group composition, centred
  real prior_mu_mean;
  real<lower=0> prior_mu_sd, prior_b_sd, prior_gamma_sd, prior_sigma_log_sd, prior_tau_sd;
  real prior_sigma_log_mean;

  // A rough Gaussian pilot fit. It sets the sampler's coordinates and cannot move the posterior.
  matrix[D, G] response; // each cell's log-odds, as its own counts see it
  matrix<lower=0>[D, G] precision; // and how precisely
  real mu_guess;
  vector[G] b_guess, gamma_guess; // each sums to zero
  matrix[G, G - 1] b_axes, gamma_axes; // each spans the vectors that sum to zero
  vector<lower=0>[G - 1] b_noise, b_gain, gamma_gain;
  real<lower=0> level_noise, tau_unit;
}
transformed data {
  // Products with ones stand in for rep_matrix and row sums, whose gradients are slower.
  vector[D] each_stratum = ones_vector(D);
  vector[G] each_group = ones_vector(G);
  vector[D * G] each_cell = ones_vector(D * G), y = to_vector(successes), n = to_vector(trials);
}
parameters {
  real tau_raw, mu_raw;
  real<lower=0> sigma;
  vector[G - 1] b_raw, gamma_raw;
  vector[D] a_raw;
  matrix[D, G] cell_raw;
}
transformed parameters {
  // Each quantity is its approximate conditional mean plus its conditional sd times a raw
  // parameter, so the posterior is close to a standard normal for cells of any size.
  real tau = tau_unit * log1p_exp(tau_raw);
  real mu;
  vector[G] b, gamma;
  vector[D] a;
  matrix[D, G] log_odds;
  {
    real level_var = square(sigma) + square(tau) / G + level_noise;
    real mu_sd = inv_sqrt(inv_square(prior_mu_sd) + D / level_var);
    vector[G - 1] gamma_sd = inv_sqrt(inv_square(prior_gamma_sd) + gamma_gain / level_var);
    vector[G - 1] b_sd = inv_sqrt(inv_square(prior_b_sd) + b_gain ./ (square(tau) + b_noise));
    mu = mu_guess + mu_sd * mu_raw;
    gamma = gamma_guess + gamma_axes * (gamma_sd .* gamma_raw);
    b = b_guess + b_axes * (b_sd .* b_raw);

    matrix[D, G] taus = rep_matrix(tau, D, G);
    matrix[D, G] pooling = inv(1 + precision .* square(taus));
    matrix[D, G] weight = precision .* pooling;
    vector[D] a_var = inv(inv_square(sigma) + weight * each_group);
    a = a_var .* ((mu + share * gamma) / square(sigma)
                  + (weight .* response) * each_group - weight * b) + sqrt(a_var) .* a_raw;
    log_odds = response + pooling .* (a * each_group' + each_stratum * b' - response)
               + taus .* sqrt(pooling) .* cell_raw;

    jacobian += log_inv_logit(tau_raw) + log(mu_sd) + sum(log(gamma_sd)) + sum(log(b_sd))
                + sum(log(a_var)) / 2 + sum(log(pooling)) / 2 + D * G * log(tau);
  }
}
model {
  mu ~ normal(prior_mu_mean, prior_mu_sd);
  b ~ normal(0, prior_b_sd);
  gamma ~ normal(0, prior_gamma_sd);
  sigma ~ lognormal(prior_sigma_log_mean, prior_sigma_log_sd);
  tau ~ normal(0, prior_tau_sd);
  a ~ normal(mu + share * gamma, sigma);
  to_vector(log_odds - (a * each_group' + each_stratum * b')) ~ normal(0, tau);
  // successes ~ binomial_logit(trials, log_odds), written out because it is three times as fast.
  target += dot_product(y, to_vector(log_odds))
            - dot_product(n, log(each_cell + exp(to_vector(log_odds))));
}
generated quantities {
  // The top-level priors alone: these are the ones that power-scaling varies.
  real log_prior = normal_lpdf(mu | prior_mu_mean, prior_mu_sd) + normal_lpdf(b | 0, prior_b_sd)
                   + normal_lpdf(gamma | 0, prior_gamma_sd) + normal_lpdf(tau | 0, prior_tau_sd)
                   + lognormal_lpdf(sigma | prior_sigma_log_mean, prior_sigma_log_sd);
}
