/* The metadata's operators. Integers wrap. One that has no value sets *undefined. */

static inline int64_t PREFIX_tilec_add(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a + (uint64_t)b);
}
static inline int64_t PREFIX_tilec_sub(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a - (uint64_t)b);
}
static inline int64_t PREFIX_tilec_mul(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a * (uint64_t)b);
}
static inline int64_t PREFIX_tilec_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t PREFIX_tilec_max(int64_t a, int64_t b) { return a < b ? b : a; }
static inline int64_t PREFIX_tilec_eq(int64_t a, int64_t b) { return a == b; }
static inline int64_t PREFIX_tilec_lt(int64_t a, int64_t b) { return a < b; }
static inline int64_t PREFIX_tilec_le(int64_t a, int64_t b) { return a <= b; }
static inline int64_t PREFIX_tilec_lt_unsigned(int64_t a, int64_t b) {
  return (uint64_t)a < (uint64_t)b;
}
static inline int64_t PREFIX_tilec_and(int64_t a, int64_t b) { return a & b; }
static inline int64_t PREFIX_tilec_or(int64_t a, int64_t b) { return a | b; }
static inline int64_t PREFIX_tilec_xor(int64_t a, int64_t b) { return a ^ b; }

static inline int64_t PREFIX_tilec_divisor(int *undefined, int64_t b) {
  *undefined |= b == 0;
  return b ? b : 1;
}

static inline int64_t PREFIX_tilec_div(int *undefined, int64_t a, int64_t b) {
  return b == -1 ? PREFIX_tilec_sub(0, a) : a / PREFIX_tilec_divisor(undefined, b);
}

static inline int64_t PREFIX_tilec_rem(int *undefined, int64_t a, int64_t b) {
  return b == -1 ? 0 : a % PREFIX_tilec_divisor(undefined, b);
}

static inline int64_t PREFIX_tilec_ceil_div(int *undefined, int64_t a, int64_t b) {
  return PREFIX_tilec_div(undefined, a, b) +
         (PREFIX_tilec_rem(undefined, a, b) && (a < 0) == (b < 0));
}

static inline int64_t PREFIX_tilec_floor_div(int *undefined, int64_t a, int64_t b) {
  return PREFIX_tilec_div(undefined, a, b) -
         (PREFIX_tilec_rem(undefined, a, b) && (a < 0) != (b < 0));
}

static inline int64_t PREFIX_tilec_div_unsigned(int *undefined, int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a / (uint64_t)PREFIX_tilec_divisor(undefined, b));
}

static inline int64_t PREFIX_tilec_rem_unsigned(int *undefined, int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a % (uint64_t)PREFIX_tilec_divisor(undefined, b));
}

static inline int PREFIX_tilec_distance(int *undefined, int64_t bits) {
  *undefined |= (uint64_t)bits > 63;
  return (int)(bits & 63);
}

static inline int64_t PREFIX_tilec_shift_left(int *undefined, int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a << PREFIX_tilec_distance(undefined, b));
}

static inline int64_t PREFIX_tilec_shift_right(int *undefined, int64_t a, int64_t b) {
  return a >> PREFIX_tilec_distance(undefined, b);
}

static inline int64_t PREFIX_tilec_shift_right_unsigned(int *undefined, int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a >> PREFIX_tilec_distance(undefined, b));
}

static inline int64_t PREFIX_tilec_sign_extend(int *undefined, int64_t a, int64_t bits) {
  int64_t rest = PREFIX_tilec_sub(64, bits);
  return PREFIX_tilec_shift_right(undefined, PREFIX_tilec_shift_left(undefined, a, rest), rest);
}

static inline int64_t PREFIX_tilec_to_integer(int *undefined, double a) {
  int fits = a >= -9223372036854775808.0 && a < 9223372036854775808.0;
  *undefined |= !fits;
  return fits ? (int64_t)a : 0;
}

static inline double PREFIX_tilec_to_float(int64_t a) { return (double)a; }
static inline double PREFIX_tilec_round_to_f32(double a) { return (float)a; }

static inline double PREFIX_tilec_add_floats(double a, double b) { return a + b; }
static inline double PREFIX_tilec_sub_floats(double a, double b) { return a - b; }
static inline double PREFIX_tilec_mul_floats(double a, double b) { return a * b; }
static inline double PREFIX_tilec_div_floats(double a, double b) { return a / b; }
static inline int64_t PREFIX_tilec_eq_floats(double a, double b) { return a == b; }
static inline int64_t PREFIX_tilec_lt_floats(double a, double b) { return a < b; }
static inline int64_t PREFIX_tilec_le_floats(double a, double b) { return a <= b; }

/* These two keep a NaN, and put -0 below 0. */
static inline double PREFIX_tilec_min_floats(double a, double b) {
  return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
}

static inline double PREFIX_tilec_max_floats(double a, double b) {
  return -PREFIX_tilec_min_floats(-a, -b);
}
