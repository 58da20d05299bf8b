/* What follows for Python and generated code once the stacks are summed. */
#include <inttypes.h>
#include <string.h>

#include "libprof/derive/steps.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	NAMELESS_PERCENT = 5
};

/* By a part of the name of a library or the program. */
static const struct {
	const char *runtime, *advice;
} map_switches[] = {
	{ "libjvm",
	  "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer" },
	{ "libcoreclr", "set DOTNET_PerfMapEnabled=1" },
	{ "libluajit", "use a LuaJIT that was built with LUAJIT_USE_PERFTOOLS" },
	{ "node",
	  "run node with --perf-basic-prof --interpreted-frames-native-stack --no-short-builtin-calls" },
	{ "mono", "run mono with --jitmap" },
};

static const char *advice_on_map(const struct profile *p)
{
	for (size_t i = 0; i < ARRAY_SIZE(map_switches); i++)
		for (uint32_t k = 0; k < p->library_count; k++)
			if (strstr(p->libraries[k].name, map_switches[i].runtime))
				return map_switches[i].advice;
	return "have its generator write /tmp/perf-PID.map, as for perf";
}

static void warn_of_nameless_code(struct profile *p)
{
	for (uint32_t i = 0; i < p->function_count; i++) {
		const struct prof_function *f = &p->functions[i];

		if (!f->symbol && p->libraries[f->library].flags & SP_LIBRARY_ANONYMOUS &&
		    f->cpu_total_ns > u64_share(p->cpu_ns, NAMELESS_PERCENT, 100))
			prof_warn(p,
			          "%" PRIu64 "%% of the sampled stacks hold generated code that has no "
			          "names; to get them, %s",
			          u64_share(100, f->cpu_total_ns, p->cpu_ns), advice_on_map(p));
	}
}

/* Samples are counted by instruction, so they do not follow their time to another function. */
static void move_folded_samples(struct profile *p)
{
	for (uint32_t i = 0; i < p->function_count; i++) {
		struct prof_function *f = &p->functions[i];

		if (f->interpreter || p->libraries[f->library].flags & SP_LIBRARY_PYTHON)
			f->samples = u64_share(p->samples, f->cpu_self_ns, p->cpu_ns);
	}
}

void languages_finish(struct profile *p)
{
	warn_of_nameless_code(p);
	if (p->interpreter_folded)
		move_folded_samples(p);
}
