/* The x86-64 decoder agrees with objdump on real libraries and on random bytes. */
#include "src/arch/x86_64/patch/decode.h"
#include "tests/lib/system-library.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	SLOT = 32, /* random bytes, then nops that bring objdump back in step */
	SLOTS = 50000,
	FAULTS_SHOWN = 20,
};

/* One line of objdump's. */
struct listed {
	uint64_t address;
	uint8_t bytes[64];
	size_t length;
	const char *text;
	char mnemonic[32];
	const char *operands;
};

struct totals {
	size_t agreed, faults;
};

static bool is_among(const char *word, const char *patterns)
{
	return fnmatch(patterns, word, FNM_EXTMATCH) == 0;
}

static bool is_prefix_word(const char *word)
{
	return strchr("abcdefglnrsx{0", word[0]) &&
	       (strncmp(word, "rex", 3) == 0 || word[0] == '{' || word[0] == '0' /* {rex2 0x11} */ ||
	        is_among(word,
	                 "@([cdefgs]s|data16|addr32|lock|rep|repz|repnz|bnd|notrack|xacquire|xrelease)"));
}

static bool parse_line(char *line, struct listed *listed)
{
	char *at;

	*listed = (struct listed){ .address = strtoull(line, &at, 16) };
	if (strncmp(at, ":\t", 2) != 0 || !strchr(at + 2, '\t'))
		return false;
	for (at += 2; *at != ' ' && *at != '\t'; at += 3)
		listed->bytes[listed->length++] = (uint8_t)strtoul(at, NULL, 16);
	listed->text = listed->operands = strchr(at, '\t') + 1;
	do {
		size_t length = strcspn(listed->operands, " ,\n");

		snprintf(listed->mnemonic, sizeof listed->mnemonic, "%.*s", (int)length, listed->operands);
		listed->operands += strcspn(listed->operands, " \n");
		listed->operands += strspn(listed->operands, " \n");
	} while (listed->mnemonic[0] && is_prefix_word(listed->mnemonic));
	return true;
}

static enum x86_flow flow_of(const struct listed *listed)
{
	const char *name = listed->mnemonic;
	bool indirect = listed->operands[0] == '*';

	if (!strchr("chijlrsux", name[0]) || strcmp(name, "lea") == 0)
		return X86_NEXT;
	if (strcmp(name, "jmpabs") == 0)
		return X86_JUMP_INDIRECT;
	if (is_among(name, "jmp?([qw])"))
		return indirect ? X86_JUMP_INDIRECT : X86_JUMP;
	if (is_among(name, "call?([qw])"))
		return indirect ? X86_CALL_INDIRECT : X86_CALL;
	if (is_among(name, "@(loop*|j[er]cxz|xbegin*)"))
		return X86_JUMP_OTHER;
	if (name[0] == 'j')
		return X86_JUMP_IF;
	if (is_among(name, "ret?([qw])"))
		return X86_RETURN;
	if (is_among(name,
	             "@(ud[012]|hlt|int[13]|icebp|[li]ret*|ljmp*|lcall*|sysret*|sysenter|sysexit*|rsm)"))
		return X86_STOP;
	return X86_NEXT;
}

static bool reads_flags(const struct listed *listed)
{
	const char *name = listed->mnemonic;

	return strchr("acfjlprs", name[0]) &&
	       is_among(name,
	                "@(j!(mp*|?cxz)|set!(ssbsy)|cmov*|fcmov*|adc*|adox|sbb*|rc[lr]?([bwlq])|pushf*|lahf|"
	                "cmc|loop?(n)e*|ccmp*|ctest*|cfcmov*)");
}

static bool sets_all_flags(const struct listed *listed)
{
	return is_among(listed->mnemonic,
	                "@(@(add|adc|sub|sbb|and|or|xor|cmp|test|neg|xadd|cmpxchg|popf)?([bwlq])|"
	                "popcnt|?(v)?(u)comis[sdh])");
}

/* The number of the address register that TEXT starts with. */
static uint8_t register_at(const char *text)
{
	static const char names[][3] = { "ax", "cx", "dx", "bx", "sp", "bp", "si", "di" };

	if (text[0] != '%')
		return X86_NO_REGISTER;
	if (text[2] >= '0' && text[2] <= '9')
		return (uint8_t)strtoul(text + 2, NULL, 10);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strncmp(text + 2, names[i], 2) == 0)
			return (uint8_t)i;
	return strncmp(text + 2, "ip", 2) == 0 ? X86_RIP : X86_NO_REGISTER;
}

static const char *operand_fault(const struct listed *listed, const struct x86_instruction *in)
{
	const char *open = strstr(listed->operands, "(%") ?: strstr(listed->operands, "(,");
	const char *comma = open ? open + strcspn(open, ",)") : NULL;
	const char *comment = strstr(listed->operands, "# ");
	bool relative = open && register_at(open + 1) == X86_RIP;

	if (relative != (in->has_memory && in->base == X86_RIP))
		return "whether it is RIP-relative";
	if (relative && comment && !(in->prefixes & X86_ADDRESS_SIZE) &&
	    strtoull(comment + 2, NULL, 16) !=
	            listed->address + in->length + (uint64_t)(int64_t)in->displacement)
		return "the operand's address";
	if (relative && memcmp(listed->bytes + in->displacement_at, &in->displacement, 4) != 0)
		return "the displacement's place";
	if (!in->has_memory || !open)
		return NULL;
	if (in->base != register_at(open + 1))
		return "the base";
	if (*comma == ',' && comma[3] == 'm') /* a vector of indexes */
		return NULL;
	return in->index != register_at(comma + (*comma == ',')) ? "the index" : NULL;
}

static size_t count_prefixes(const struct listed *listed)
{
	size_t count = 0;

	while (count < listed->length && listed->bytes[count] &&
	       strchr("&.6>@ABCDEFGHIJKLMNOdefg\xf0\xf2\xf3", listed->bytes[count]))
		count++;
	return count;
}

/* objdump prints what processors reject, or disagree on: prefixes before VEX, REX or VEX after REX2, 16-bit
 * branches, and udb, its name for an invalid byte. */
static bool may_be_refused(const struct listed *listed)
{
	size_t prefixes = count_prefixes(listed);

	return (prefixes && listed->bytes[prefixes] && strchr("\x62\x8f\xc4\xc5", listed->bytes[prefixes])) ||
	       (listed->bytes[prefixes] == 0xd5 &&
	        strchr("@ABCDEFGHIJKLMNO\x62\xc4\xc5", listed->bytes[prefixes + 2] ?: 1)) ||
	       strcmp(listed->mnemonic, "udb") == 0 ||
	       (flow_of(listed) != X86_NEXT && memchr(listed->bytes, 0x66, prefixes));
}

static const char *fault_in(const struct listed *listed)
{
	struct x86_instruction in, exact;

	if (!x86_decode(listed->bytes, sizeof listed->bytes, &in))
		return may_be_refused(listed) ? NULL : "that it is valid";
	if (in.length != listed->length)
		return "the length";
	if (!x86_decode(listed->bytes, in.length, &exact) || exact.length != in.length ||
	    x86_decode(listed->bytes, in.length - 1U, &exact))
		return "where the bytes end";
	if (in.flow != flow_of(listed))
		return "the flow";
	if (in.flow >= X86_JUMP && in.flow <= X86_CALL &&
	    strtoull(listed->operands, NULL, 16) != listed->address + in.length + (uint64_t)in.immediate)
		return "the target";
	if (x86_reads_flags(&in) != reads_flags(listed))
		return "whether it reads flags";
	if (x86_replaces_flags(&in) && !sets_all_flags(listed))
		return "whether it replaces the flags";
	if (x86_is_endbr64(&in) != (strncmp(listed->text, "endbr64", 7) == 0) && in.length == 4)
		return "whether it is endbr64";
	if (x86_is_padding(&in) && !is_among(listed->text, "*@(nop|int3|xchg*ax,%*ax)*"))
		return "whether it is padding";
	return operand_fault(listed, &in);
}

/* Not lone prefixes or invalid bytes, nor fwait, which objdump joins to the next instruction. */
static bool is_instruction(const struct listed *listed)
{
	return listed->mnemonic[0] && listed->mnemonic[0] != '.' && !strstr(listed->text, "(bad)") &&
	       !strstr(listed->text, "{bad}") && listed->bytes[count_prefixes(listed)] != 0x9b;
}

/* Compares the instructions at multiples of STRIDE. */
static struct totals compare_with_objdump(const char *options, const char *path, uint64_t stride)
{
	struct totals totals = { 0 };
	char *command, *line = NULL;
	size_t room = 0;

	assert_true(asprintf(&command, "LC_ALL=C objdump -w -z --insn-width=15 %s '%s'", options, path) > 0);

	FILE *listing = popen(command, "r");

	assert_non_null(listing);
	for (struct listed listed; getline(&line, &room, listing) > 0;) {
		if (strtoull(line, NULL, 16) % stride || !parse_line(line, &listed) ||
		    !is_instruction(&listed))
			continue;

		const char *fault = fault_in(&listed);

		totals.agreed += !fault;
		if (fault && totals.faults++ < FAULTS_SHOWN)
			print_error("disagrees on %s: %s", fault, line);
	}
	free(line);
	free(command);
	assert_int_equal(pclose(listing), 0);
	print_message("%zu instructions agree\n", totals.agreed);
	return totals;
}

static void test_library(void **state)
{
	struct totals totals = compare_with_objdump("-d", system_library(*state), 1);

	assert_int_equal(totals.faults, 0);
	assert_true(totals.agreed > 100000);
}

/* Uniform bytes would seldom reach the longer opcodes. */
static void fill_slot(uint8_t *slot, uint64_t *seed)
{
	static const char *const prefixes[] = { "",     "",     "",     "\x66",     "\x67",    "\xf2",
		                                "\xf3", "\x48", "\x43", "\x66\x49", "\x64\xf0" };
	static const char *const escapes[] = { "", "", "", "\x0f", "\x0f", "\x0f\x38", "\x0f\x3a" };
	static const char *const vectors[] = { "\xc5", "\xc5\xf9", "\xc4\x41", "\xc4\xe2\x79", "\xc4\xa3\x7d",
		                               "\x62\xf1\x7c\x48", "\x62\x92\xfd\x28", "\x62\xd3\x7d\x48",
		                               "\x62\xf5\x7c\x08", "\x62\xf6\x7d\x48", "\x8f\xe8\x78",
		                               "\x8f\xc9\x78", "\x8f\xea\x78",
		                               /* APX, which objdump knows from 2.42 on */
		                               "\xd5", "\xd5\x11", "\xd5\xb8", "\x62\xf4\x7c\x08",
		                               "\x62\xf4\x7d\x08", "\x62\xec\xf8\x10", "\x62\xf9\x78\x48" };
	char start[8];

	memset(slot, 0x90, SLOT);
	for (size_t i = 0; i < X86_MAX_LENGTH; i++)
		slot[i] = (uint8_t)random_next(seed);
	if (random_below(seed, 3) == 0)
		strcpy(start, vectors[random_below(seed, ARRAY_SIZE(vectors))]);
	else
		strcat(strcpy(start, prefixes[random_below(seed, ARRAY_SIZE(prefixes))]),
		       escapes[*slot % ARRAY_SIZE(escapes)]);
	*slot = (uint8_t)random_next(seed);
	for (size_t i = 0; start[i]; i++)
		slot[i] = (uint8_t)start[i];
}

static void test_random_bytes(UNUSED_STATE)
{
	FILE *file = tmpfile();
	uint64_t seed = 1;
	char path[32];

	assert_non_null(file);
	for (size_t i = 0; i < SLOTS; i++) {
		uint8_t slot[SLOT];

		fill_slot(slot, &seed);
		assert_int_equal(fwrite(slot, SLOT, 1, file), 1);
	}
	assert_int_equal(fflush(file), 0);
	snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));

	struct totals totals = compare_with_objdump("-D -b binary -m i386:x86-64", path, SLOT);

	fclose(file);
	assert_int_equal(totals.faults, 0);
	assert_true(totals.agreed > SLOTS / 3);
}

/* Under AddressSanitizer, a read past the end fails. */
static void test_reads_only_what_is_available(UNUSED_STATE)
{
	uint64_t seed = 2;

	for (size_t i = 0; i < 200000; i++) {
		size_t available = 1 + random_below(&seed, 48);
		size_t prefixes = random_below(&seed, available + 1);
		uint8_t *code = malloc(available), slot[SLOT];
		struct x86_instruction in;

		fill_slot(slot, &seed);
		for (size_t at = 0; at < available; at++)
			code[at] = at < prefixes ? 0x2e : slot[(at - prefixes) % SLOT];
		if (x86_decode(code, available, &in))
			assert_in_range(in.length, prefixes + 1,
			                available < X86_MAX_LENGTH ? available : X86_MAX_LENGTH);
		free(code);
	}
}

static void test_immediates_are_sign_extended(UNUSED_STATE)
{
	static const struct {
		uint8_t code[X86_MAX_LENGTH];
		int64_t immediate;
	} cases[] = {
		{ { 0x48, 0x83, 0xec, 0x80 }, -128 },                     /* sub $-128, %rsp */
		{ { 0x48, 0x81, 0xec, 0x00, 0x10, 0, 0 }, 4096 },         /* sub $4096, %rsp */
		{ { 0x66, 0xc7, 0x40, 0x08, 0xfe, 0xff }, -2 },           /* movw $-2, 8(%rax) */
		{ { 0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0x80 }, INT64_MIN }, /* movabs */
		{ { 0xc8, 0x20, 0x00, 0x01 }, 32 },                       /* enter $32, $1 */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct x86_instruction in;

		assert_true(x86_decode(cases[i].code, X86_MAX_LENGTH, &in));
		assert_int_equal(in.immediate, cases[i].immediate);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ROW_TEST("libc", test_library, "libc.so.6"),
		ROW_TEST("libstdc++", test_library, "libstdc++.so.6"),
		ROW_TEST("libcrypto", test_library, "libcrypto.so.3"),
		cmocka_unit_test(test_random_bytes),
		cmocka_unit_test(test_reads_only_what_is_available),
		cmocka_unit_test(test_immediates_are_sign_extended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
