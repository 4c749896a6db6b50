// Linear algebra for all units at once. A matrix has a row per unit, and A[i, j] holds entry (i, j) of every unit's A.

// The lower Cholesky factor of own + common.
array[,] vector each_cholesky(array[,] vector own, matrix common) {
  int size = rows(common);
  array[size, size] vector[rows(own[1, 1])] L;
  for (j in 1 : size) {
    for (i in j : size) {
      vector[rows(own[1, 1])] rest = own[i, j] + common[i, j];
      for (k in 1 : j - 1) {
        rest -= L[i, k] .* L[j, k];
      }
      L[i, j] = i == j ? sqrt(rest) : rest ./ L[j, j];
    }
  }
  return L;
}

vector each_log_determinant(array[,] vector L) {
  vector[rows(L[1, 1])] product = L[1, 1];
  for (i in 2 : size(L)) {
    product .*= L[i, i];
  }
  return log(product);
}

// The x with L * x = y.
matrix each_solve(array[,] vector L, matrix y) {
  matrix[rows(y), cols(y)] x;
  for (i in 1 : cols(y)) {
    vector[rows(y)] rest = y[ : , i];
    for (k in 1 : i - 1) {
      rest -= L[i, k] .* x[ : , k];
    }
    x[ : , i] = rest ./ L[i, i];
  }
  return x;
}

// The x with L' * x = y.
matrix each_solve_transposed(array[,] vector L, matrix y) {
  matrix[rows(y), cols(y)] x;
  for (from_end in 0 : cols(y) - 1) {
    int i = cols(y) - from_end;
    vector[rows(y)] rest = y[ : , i];
    for (k in i + 1 : cols(y)) {
      rest -= L[k, i] .* x[ : , k];
    }
    x[ : , i] = rest ./ L[i, i];
  }
  return x;
}

// L' * x.
matrix each_multiply_transposed(array[,] vector L, matrix x) {
  matrix[rows(x), cols(x)] y;
  for (i in 1 : cols(x)) {
    vector[rows(x)] total = L[i, i] .* x[ : , i];
    for (k in i + 1 : cols(x)) {
      total += L[k, i] .* x[ : , k];
    }
    y[ : , i] = total;
  }
  return y;
}

// The log density of each row, given the Cholesky factor of the precision that they share.
vector each_normal_log_density(matrix x, matrix centre, matrix root) {
  matrix[rows(x), cols(x)] residual = x - centre;
  matrix[rows(x), cols(x)] standardised = residual * root;
  return sum(log(diagonal(root))) - 0.5 * (cols(x) * log(2 * pi()) + rows_dot_self(standardised));
}

// A sum of multivariate t densities, given each one's height at its centre and the Cholesky factor of its scale.
vector each_mixture_density(matrix x, array[] vector height, array[] matrix centre, array[,,] vector root, int degrees) {
  int n = rows(x);
  int exponent = degrees + cols(x);
  vector[n] density = zeros_vector(n);
  // Loops over single numbers, since most of a small fit's time would otherwise go to making vectors here.
  matrix[n, cols(x)] residual;
  vector[n] distance;
  for (k in 1 : size(height)) {
    for (i in 1 : cols(x)) {
      for (u in 1 : n) {
        real rest = x[u, i] - centre[k, u, i];
        for (j in 1 : i - 1) {
          rest -= root[k, i, j, u] * residual[u, j];
        }
        residual[u, i] = rest / root[k, i, i, u];
        distance[u] = (i > 1 ? distance[u] : 0) + square(residual[u, i]);
      }
    }
    for (u in 1 : n) {
      // height * decay^(exponent / 2), without the slow `pow`.
      real decay = degrees / (degrees + distance[u]);
      real term = exponent % 2 ? height[k, u] * sqrt(decay) : height[k, u];
      for (factor in 1 : exponent %/% 2) {
        term *= decay;
      }
      density[u] += term;
    }
  }
  return density;
}
