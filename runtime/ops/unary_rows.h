/* The functions of one element. unary.c makes a row of each line, and the compiler a lowering.
 *
 *   REAL(prefix, name, kernel, formula, fields of nn_definition...)
 *   NUMBER(prefix, name, kernel, formula, formula for integers, fields...)
 *
 * A formula is of `x`, and of the nn_unary `*of`. The kernel is a line of
 * runtime/kernels/unary_kernels.h, or NONE to leave floats to the formula. */
// clang-format off
NUMBER(ANEURALNETWORKS, ABS, ABS, fabs(x), x < 0 ? -x : x,
       .summary = "Takes absolute values.", ON(signed_numbers))
NUMBER(ANEURALNETWORKS, NEG, NEGATE, -x, -x,
       .summary = "Changes each element's sign.", ON(signed_numbers))
NUMBER(NNAPID, SIGN, SIGN, x > 0 ? 1 : x < 0 ? -1 : x, (x > 0) - (x < 0),
       .summary = "Gives -1, 0 or 1, and keeps NaN.", ON(numbers))
REAL(NNAPID, RECIPROCAL, RECIPROCAL, 1 / x, .summary = "Gives 1 / x.", ON(reals))
REAL(ANEURALNETWORKS, SQRT, SQRT, sqrt(x), .summary = "Takes square roots.", ON(floats))
REAL(ANEURALNETWORKS, RSQRT, RSQRT, 1 / sqrt(x),
     .summary = "Takes reciprocals of square roots.", ON(reals))

NUMBER(ANEURALNETWORKS, FLOOR, FLOOR, floor(x), x,
       .summary = "Rounds down to whole numbers.", ON_LOW_RANKS(floats_or_integers))
NUMBER(NNAPID, CEIL, CEIL, ceil(x), x, .summary = "Rounds up to whole numbers.", ON(numbers))
NUMBER(NNAPID, ROUND, ROUND, rint(x), x,
       .summary = "Rounds to the nearest whole numbers, and halves to even ones.", ON(numbers))

REAL(ANEURALNETWORKS, EXP, EXP, exp(x), .summary = "Raises e to each element.", ON(floats))
REAL(ANEURALNETWORKS, LOG, LOG, log(x), .summary = "Takes natural logarithms.", ON(floats))
REAL(NNAPID, ERF, ERF, erf(x), .summary = "Applies the error function.", ON(reals))

REAL(ANEURALNETWORKS, SIN, SIN, sin(x), .summary = "Takes sines of angles in radians.", ON(floats))
REAL(NNAPID, COS, COS, cos(x), .summary = "Takes cosines of angles in radians.", ON(reals))
REAL(NNAPID, TAN, NONE, tan(x), .summary = "Takes tangents of angles in radians.", ON(reals))
REAL(NNAPID, ASIN, NONE, asin(x), .summary = "Takes inverse sines.", ON(reals))
REAL(NNAPID, ACOS, NONE, acos(x), .summary = "Takes inverse cosines.", ON(reals))
REAL(NNAPID, ATAN, NONE, atan(x), .summary = "Takes inverse tangents.", ON(reals))
REAL(NNAPID, SINH, NONE, sinh(x), .summary = "Takes hyperbolic sines.", ON(reals))
REAL(NNAPID, COSH, NONE, cosh(x), .summary = "Takes hyperbolic cosines.", ON(reals))
REAL(ANEURALNETWORKS, TANH, TANH, tanh(x), .summary = "Takes hyperbolic tangents.",
     ON_LOW_RANKS(reals), .validate = nn_validate_signed_unit_output)
REAL(NNAPID, ASINH, NONE, asinh(x), .summary = "Takes inverse hyperbolic sines.", ON(reals))
REAL(NNAPID, ACOSH, NONE, acosh(x), .summary = "Takes inverse hyperbolic cosines.", ON(reals))
REAL(NNAPID, ATANH, NONE, atanh(x), .summary = "Takes inverse hyperbolic tangents.", ON(reals))

NUMBER(ANEURALNETWORKS, RELU, CLAMP, clamp(x, of), x < 0 ? 0 : x,
       .summary = "Turns negative elements into 0.",
       ON_LOW_RANKS(reals_or_integers), .validate = nn_validate_output_like_input)
REAL(ANEURALNETWORKS, RELU1, CLAMP, clamp(x, of), .summary = "Clamps to the range from -1 to 1.",
     ON_LOW_RANKS(reals), .validate = nn_validate_output_like_input)
REAL(ANEURALNETWORKS, RELU6, CLAMP, clamp(x, of), .summary = "Clamps to the range from 0 to 6.",
     ON_LOW_RANKS(reals), .validate = nn_validate_output_like_input)
NUMBER(NNAPID, CLAMP, CLAMP, clamp(x, of), clamp_integer(x, of),
       .summary = "Raises elements to a low bound, then lowers them to a high one; NaN is no bound.",
       TAKING(clamp_inputs, numbers))

REAL(ANEURALNETWORKS, LOGISTIC, LOGISTIC, 1 / (1 + exp(-x)),
     .summary = "Applies the sigmoid, 1 / (1 + exp(-x)).",
     ON_LOW_RANKS(reals), .validate = nn_validate_unit_output)
REAL(NNAPID, HARD_SIGMOID, HARD_SIGMOID, nn_clamp(of->alpha * x + of->beta, (nn_range){0, 1}),
     .summary = "Clamps alpha x + beta to the range from 0 to 1.",
     TAKING(alpha_beta_inputs, reals_with_scalars))
REAL(ANEURALNETWORKS, HARD_SWISH, HARD_SWISH, x * nn_clamp(x + 3, (nn_range){0, 6}) / 6,
     .summary = "Applies x RELU6(x + 3) / 6.", ON(reals))
REAL(NNAPID, LEAKY_RELU, LEAKY_RELU, x < 0 ? of->alpha * x : x,
     .summary = "Multiplies negative elements by alpha.", TAKING(alpha_inputs, reals_with_scalars))
/* NNAPI's formula, which differs from the usual one only for a negative alpha. */
REAL(ANEURALNETWORKS, ELU, ELU, nn_larger(x, 0) + fmin(0, of->alpha * expm1(x)),
     .summary = "Turns negative elements into alpha (exp(x) - 1).",
     TAKING(alpha_inputs, floats_with_scalars))
REAL(NNAPID, GELU, GELU, gelu(x, of->approximate),
     .summary = "Weighs each element by the normal distribution's integral up to it.",
     TAKING(gelu_inputs, reals))
REAL(NNAPID, SOFTPLUS, SOFTPLUS, nn_larger(x, 0) + log1p(exp(-fabs(x))),
     .summary = "Applies log(1 + exp(x)).", ON(reals))
REAL(NNAPID, SOFTSIGN, SOFTSIGN, x / (1 + fabs(x)), .summary = "Applies x / (1 + abs(x)).", ON(reals))

REAL(NNAPID, IS_NAN, NONE, isnan(x), .summary = "Tells which elements are NaN.", TESTING(numbers))
REAL(NNAPID, IS_INFINITE, NONE, isinf(x),
     .summary = "Tells which elements are infinite.", TESTING(numbers))
REAL(ANEURALNETWORKS, LOGICAL_NOT, NONE, x == 0, .summary = "Swaps true and false.", ON(logical))
NUMBER(NNAPID, BITWISE_NOT, NONE, -1 - x, ~x, .summary = "Flips every bit.", ON(integers))
// clang-format on
