/* A variant procedure call standard: the caller may keep all of q8 to q23 across the call. The result is too
 * large for registers, so x8 says where it goes. */
typedef double vec __attribute__((vector_size(16)));

struct result {
	vec sum;
	long first, last;
};

__attribute__((aarch64_vector_pcs)) struct result blend(vec, vec, vec, vec, vec, vec, vec, vec);
