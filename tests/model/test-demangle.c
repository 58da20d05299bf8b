/* Symbols as people read them. Those of Rust and gfortran are from their compilers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/elf/demangle.h"
#include "libprof/util/memory.h"
#include "tests/lib/unit.h"

static struct name_case {
	const char *symbol, *name, *short_name, *scope;
} cases[] = {
	{ "sqlite3_step", "sqlite3_step", "sqlite3_step", "" },
	{ "_Znot mangled", "_Znot mangled", "_Znot mangled", "" },
	{ "_ZN3foo3barEv", "foo::bar()", "foo::bar", "foo" },
	{ "_ZN3foo3barEv.cold", "foo::bar() [clone .cold]", "foo::bar.cold", "foo" },
	{ "_ZN3foo3barEv@plt", "foo::bar()@plt", "foo::bar@plt", "foo" },
	{ "_ZNKSt6vectorIiSaIiEE4sizeEv", "std::vector<int, std::allocator<int> >::size() const",
	  "std::vector::size", "std::vector" },
	{ "_Z3maxIiET_S0_S0_", "int max<int>(int, int)", "max", "" },
	{ "_ZN1AltERKS_", "A::operator<(A const&)", "A::operator<", "A" },
	{ "_ZN1AlsIiEEvT_", "void A::operator<< <int>(int)", "A::operator<<", "A" },
	{ "_ZN1AclEv", "A::operator()()", "A::operator()", "A" },
	{ "_ZN1AptEv", "A::operator->()", "A::operator->", "A" },
	{ "_ZN1AcvN2ns1BEEv", "A::operator ns::B()", "A::operator ns::B", "A" },
	{ "_Znam", "operator new[](unsigned long)", "operator new[]", "" },
	{ "_ZN1A4nameB5cxx11Ev", "A::name[abi:cxx11]()", "A::name", "A" },
	{ "_ZN12_GLOBAL__N_14hideEv", "(anonymous namespace)::hide()", "(anonymous namespace)::hide",
	  "(anonymous namespace)" },
	{ "_ZZ3runiENKUliE_clEi", "run(int)::{lambda(int)#1}::operator()(int) const",
	  "run::{lambda#1}::operator()", "run::{lambda#1}" },
	{ "_ZThn8_N1AD1Ev", "non-virtual thunk to A::~A()", "non-virtual thunk to A::~A", "A" },
	{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write", "core::fmt::write", "core::fmt" },
	{ "_RNvCs1234_5crate3run", "crate::run", "crate::run", "crate" },

	{ "_ZN6shapes3geo13Grid$LT$T$GT$3len17h567203f135157193E", "shapes::geo::Grid<T>::len",
	  "shapes::geo::Grid::len", "shapes::geo::Grid" },
	{ "_RNvMs1_NtCs5OopQKGS3lm_6shapes3geoINtB5_4GridhE3lenB7_", "<shapes::geo::Grid<u8>>::len",
	  "shapes::geo::Grid::len", "shapes::geo::Grid" },
	{ "_ZN6shapes3geo4more37_$LT$impl$u20$shapes..geo..Circle$GT$6shrink17h9bb5e8c622204a02E",
	  "shapes::geo::more::<impl shapes::geo::Circle>::shrink", "shapes::geo::Circle::shrink",
	  "shapes::geo::Circle" },
	{ "_ZN65_$LT$shapes..geo..Grid$LT$T$GT$$u20$as$u20$shapes..geo..Shape$GT$4area17h71057bf4da9c3578E",
	  "<shapes::geo::Grid<T> as shapes::geo::Shape>::area", "<shapes::geo::Grid as Shape>::area",
	  "shapes::geo::Grid" },
	{ "_RNvXs0_NtCs5OopQKGS3lm_6shapes3geoINtB5_4GridhENtB5_5Shape4areaB7_",
	  "<shapes::geo::Grid<u8> as shapes::geo::Shape>::area", "<shapes::geo::Grid as Shape>::area",
	  "shapes::geo::Grid" },
	{ "_ZN68_$LT$fn$LP$u8$RP$$u20$.$GT$$u20$u8$u20$as$u20$shapes..geo..Shape$GT$"
	  "4area17h66dc0e8ae77f1ecbE",
	  "<fn(u8) -> u8 as shapes::geo::Shape>::area", "<fn(u8) -> u8 as Shape>::area",
	  "shapes::geo::Shape" },
	{ "_RNvXs2_NtCs5OopQKGS3lm_6shapes3geoAhj4_NtB5_5Shape4area", "<[u8; 4] as shapes::geo::Shape>::area",
	  "<[u8; 4] as Shape>::area", "shapes::geo::Shape" },
	{ "_ZN4core3fmt3num3imp52_$LT$impl$u20$core..fmt..Display$u20$for$u20$u32$GT$"
	  "3fmt17h0123456789abcdefE",
	  "core::fmt::num::imp::<impl core::fmt::Display for u32>::fmt", "<u32 as Display>::fmt",
	  "core::fmt::Display" },
	{ "_ZN4core3ptr48drop_in_place$LT$shapes..geo..Grid$LT$u8$GT$$GT$17haa3e7bc223a87abdE.llvm.77",
	  "core::ptr::drop_in_place<shapes::geo::Grid<u8>>", "core::ptr::drop_in_place", "core::ptr" },
	{ "_RINvCs5OopQKGS3lm_6shapes5applyNCNvB2_4works0_0EB2_.cold",
	  "shapes::apply::<shapes::work::{closure#2}>.cold", "shapes::apply.cold", "shapes" },
	{ "_ZN6shapes4work28_$u7b$$u7b$closure$u7d$$u7d$17h329dede912192557E", "shapes::work::{{closure}}",
	  "shapes::work::{{closure}}", "shapes" },
	{ "_RNCNvCs5OopQKGS3lm_6shapes4works0_0B3_@plt", "shapes::work::{closure#2}@plt",
	  "shapes::work::{closure#2}@plt", "shapes" },
	{ "_Run", "_Run", "_Run", "" },

	{ "__heat_solver_MOD_step", "heat_solver::step", "heat_solver::step", "heat_solver" },
	{ "__heat_solver_MOD_step._omp_fn.0", "heat_solver::step._omp_fn.0", "heat_solver::step._omp_fn.0",
	  "heat_solver" },
	{ "__heat.impl_MOD_helper@plt", "heat::impl::helper@plt", "heat::impl::helper@plt", "heat::impl" },
	{ "__heat_MOD___copy_heat_Grid", "heat::__copy_heat_Grid", "heat::__copy_heat_Grid", "heat" },
	{ "_QMheatSimplFstepPinner", "heat::impl::step::inner", "heat::impl::step::inner",
	  "heat::impl::step" },
	{ "_QFPinner", "inner", "inner", "" },
	{ "heat_mp_step_", "heat::step", "heat::step", "heat" },
	{ "dgemm_", "dgemm_", "dgemm_", "" },
	{ "s_mp_add", "s_mp_add", "s_mp_add", "" },
	{ "__BN_MOD_exp", "__BN_MOD_exp", "__BN_MOD_exp", "" },
};

static void test_name(void **state)
{
	const struct name_case *t = *state;
	struct demangled names = demangle(t->symbol);

	assert_string_equal(names.name, t->name);
	assert_string_equal(names.short_name, t->short_name);
	assert_string_equal(names.scope, t->scope);
	demangled_free(&names);
}

static void assert_stays_mangled(const char *symbol)
{
	test_name(&(void *){ &(struct name_case){ symbol, symbol, symbol, "" } });
}

/* START, COUNT times MIDDLE, then END; to free(). */
static char *repeated(const char *start, const char *middle, size_t count, const char *end)
{
	char *text = prof_alloc(strlen(start) + count * strlen(middle) + strlen(end) + 1, 1);
	char *at = stpcpy(text, start);

	while (count--)
		at = stpcpy(at, middle);
	stpcpy(at, end);
	return text;
}

static void test_a_long_name(UNUSED_STATE)
{
	AUTO_FREE char *symbol = repeated("_ZN5table4scanI", "22field_with_a_long_name", 800, "iEEiv");
	AUTO_FREE char *name = repeated("int table::scan<", "field_with_a_long_name, ", 800, "int>()");

	test_name(&(void *){ &(struct name_case){ symbol, name, "table::scan", "table" } });
}

/* Each parameter is a pair of the one before, so the name would be 2^34 times as long as the first. */
static void test_a_name_that_explodes_stays_mangled(UNUSED_STATE)
{
	char symbol[512] = "_Z1f1PIiiE";

	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *digit; digit++)
		snprintf(symbol + strlen(symbol), sizeof symbol - strlen(symbol), "S_IS%c_S%c_E", *digit,
		         *digit);
	assert_stays_mangled(symbol);
}

static void test_no_nesting_overflows_the_stack(UNUSED_STATE)
{
	static const char *const nestings[] = { "P", "PF", "1aI", "1aIJ", "DTng", "Z1f", "RT_1aIiE" };

	for (size_t i = 0; i < ARRAY_SIZE(nestings); i++) {
		AUTO_FREE char *symbol = repeated("_Z1fIiEv", nestings[i], 120000 / strlen(nestings[i]), "i");

		assert_stays_mangled(symbol);
	}
}

int main(void)
{
	const struct CMUnitTest others[] = {
		cmocka_unit_test(test_a_long_name),
		cmocka_unit_test(test_a_name_that_explodes_stays_mangled),
		cmocka_unit_test(test_no_nesting_overflows_the_stack),
	};
	struct CMUnitTest tests[ARRAY_SIZE(others) + ARRAY_SIZE(cases)];

	memcpy(tests, others, sizeof others);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tests[ARRAY_SIZE(others) + i] = ROW_TEST(cases[i].symbol, test_name, &cases[i]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
