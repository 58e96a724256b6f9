// What the host and probes.cl agree on.
#pragma once

enum function { FUNCTION_F, FUNCTION_I, FUNCTION_UI, FUNCTION_H }; // the first three by family
enum coordinates { SAMPLED_FLOATS, SAMPLED_INTS, PLAIN_INTS };
