/* The functions of real ELF files, against objdump; and of damaged ones. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libprof/elf/elf-file.h"
#include "libprof/read/file.h"
#include "tests/lib/profile-writer.h"
#include "tests/lib/unit.h"

static const struct prof_search no_search;

static struct library_case {
	const char *name, *objdump, *path;
} cases[] = {
	{ "x86-64 libm", "x86_64-linux-gnu-objdump", "/usr/lib/x86_64-linux-gnu/libm.so.6" },
	{ "x86-64 libelf", "x86_64-linux-gnu-objdump", "/usr/lib/x86_64-linux-gnu/libelf.so.1" },
	{ "aarch64 libm", "aarch64-linux-gnu-objdump", "/usr/aarch64-linux-gnu/lib/libm.so.6" },
	{ "aarch64 libstdc++", "aarch64-linux-gnu-objdump", "/usr/aarch64-linux-gnu/lib/libstdc++.so.6" },
};

static void test_plt_entries(void **state)
{
	const struct library_case *t = *state;
	AUTO_FREE char *command =
	        prof_format("%s -d -j .plt -j .plt.sec -j .plt.got %s 2>/dev/null", t->objdump, t->path);
	struct prof_error err;
	struct elf_file *file = elf_file_open(t->path, &no_search, &err);
	FILE *listing = popen(command, "r");
	char line[1024];
	int checked = 0, past_the_end = 0;

	while (file && fgets(line, sizeof line, listing)) {
		char *name, *end = strstr(line, "@plt>:");
		uint64_t address = strtoull(line, &name, 16);

		if (!end)
			continue;
		end[strlen("@plt")] = '\0';

		const struct elf_function *entry = elf_file_function_at(file, address + 4);

		/* objdump takes the stub for TLS descriptors, which ends an aarch64 PLT, for two more
		 * entries. */
		if (!entry) {
			assert_true(elf_file_facts(file)->machine == EM_AARCH64 && ++past_the_end <= 2);
			continue;
		}
		assert_int_equal(past_the_end, 0);
		assert_int_equal(entry->address, address);
		/* objdump names the entry for an IFUNC after its resolver's address. */
		if (strstr(name, "*ABS*"))
			assert_true(!entry->name_count || !strchr(entry->names[0], '*'));
		else
			assert_string_equal(entry->names[0], name + strlen(" <"));
		checked++;
	}
	elf_file_close(file);
	if (pclose(listing) != 0) {
		print_message("needs %s and %s\n", t->objdump, t->path);
		skip();
	}
	assert_true(checked >= 5);
}

static void check_functions(struct elf_file *file)
{
	size_t count;
	const struct elf_function *functions = elf_file_functions(file, &count);

	for (size_t i = 0; i < count; i++) {
		assert_true(i == 0 ||
		            functions[i].address - functions[i - 1].address >= functions[i - 1].size);
		if (functions[i].size)
			assert_ptr_equal(elf_file_function_at(file, functions[i].address), &functions[i]);
	}
}

static void test_own_functions(UNUSED_STATE)
{
	struct prof_error err;
	struct elf_file *file = elf_file_open("/proc/self/exe", &no_search, &err);
	size_t count;
	const struct elf_function *functions = elf_file_functions(file, &count);
	uint64_t distance = 0;

	for (size_t i = 0; i < count; i++) {
		if (functions[i].name_count && strcmp(functions[i].names[0], "elf_file_open") == 0)
			distance += functions[i].address;
		if (functions[i].name_count && strcmp(functions[i].names[0], "prof_fail") == 0)
			distance -= functions[i].address;
	}
	assert_int_equal(distance, (uintptr_t)elf_file_open - (uintptr_t)prof_fail);
	assert_true(elf_file_facts(file)->is_program);
	assert_null(elf_file_function_at(file, 0));
	check_functions(file);
	elf_file_close(file);
}

static void test_damaged_files(void **state)
{
	AUTO_FREE char *path = path_join(*state, "libbad.so");
	struct recording sound = { 0 };
	struct prof_error err;
	uint64_t seed = 3;
	int opened = 0;

	assert_true(file_read_start("/bin/true", 1 << 20, &sound, &err));
	for (int round = 0; round < 300; round++) {
		AUTO_FREE uint8_t *bytes = memcpy(prof_alloc(sound.size, 1), sound.bytes, sound.size);

		/* The headers and tables lie at the two ends. */
		for (int hit = 0; hit < 20; hit++) {
			size_t offset = random_below(&seed, 2048);

			bytes[hit % 2 ? offset : sound.size - 1 - offset] = (uint8_t)random_next(&seed);
		}
		writer_save(&(struct writer){ .header = (void *)bytes, .size = sound.size }, *state,
		            "libbad.so");

		struct elf_file *file = elf_file_open(path, &no_search, &err);

		if (file)
			check_functions(file);
		opened += file != NULL;
		elf_file_close(file);
	}
	assert_true(opened > 200);
	recording_free(&sound);
}

int main(void)
{
	struct CMUnitTest tests[2 + ARRAY_SIZE(cases)] = { cmocka_unit_test(test_own_functions),
		                                           FOLDER_TEST(test_damaged_files) };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tests[2 + i] = ROW_TEST(cases[i].name, test_plt_entries, &cases[i]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
