// The kernels that every device has. They are compiled once with FOR_PROCESSORS as 1, and once with
// it as 0.
#include "team.h"

#include "formats.h"
#include "products.h"
#include "scores.h"
#include "sigmoids.h"

#include "map.cl"
#include "move.cl"
#include "recurrent.cl"
#include "reduce.cl"
#include "rope.cl"
#include "windows.cl"

#include "matmul.cl"
#include "matvec.cl"

#if FOR_PROCESSORS
#include "processor_attention.cl"
#include "strip_attention.cl"
#ifdef cl_anydev_matrix // so the compiler is anydev's, which alone makes this fast
#include "byte_matmul.cl"
#endif
#else
#include "gpu_attention.cl"
#endif
