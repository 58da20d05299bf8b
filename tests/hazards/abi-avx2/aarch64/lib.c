#include "blend.h"

__attribute__((aarch64_vector_pcs)) struct result blend(vec a, vec b, vec c, vec d, vec e, vec f, vec g,
                                                        vec h)
{
	return (struct result){ a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h, a[0], h[1] };
}
