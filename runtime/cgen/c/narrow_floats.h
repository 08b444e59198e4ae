/* The value of a float that travels as its bits. */
static inline double PREFIX_tilec_widen(unsigned bits, int exponent_bits, int fraction_bits,
                                        int has_infinity) {
  unsigned fraction = bits & ((1U << fraction_bits) - 1), largest = (1U << exponent_bits) - 1;
  unsigned exponent = bits >> fraction_bits & largest;
  double value = exponent ? fraction | 1U << fraction_bits : fraction;
  int scale = (int)(exponent ? exponent : 1) - (int)(largest / 2) - fraction_bits;
  for (; scale > 0; --scale)
    value *= 2;
  for (; scale < 0; ++scale)
    value /= 2;
  if (exponent == largest && (has_infinity || fraction == (1U << fraction_bits) - 1))
    value = fraction ? NAN : HUGE_VAL;
  return bits >> (exponent_bits + fraction_bits) & 1 ? -value : value;
}
