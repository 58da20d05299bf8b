/* Escaping, units and tables. */
#include "tests/lib/unit.h"

#include <stdlib.h>
#include <string.h>

#include "tools/print/escape.h"
#include "tools/print/table.h"

enum {
	ROUNDS = 2000
};

static const struct escape_case {
	const char *name, *raw, *printable, *json;
} escape_cases[] = {
	{ "plain text stays", "f(int) \\ caf\xc3\xa9", "f(int) \\ caf\xc3\xa9",
	  "\"f(int) \\\\ caf\xc3\xa9\"" },
	{ "escape and newline", "\033[2J\n", "\\x1b[2J\\x0a", "\"\\u001b[2J\\u000a\"" },
	{ "the one-character CSI", "\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\"" },
	{ "an overlong escape", "\xc0\x9b", "\\xc0\\x9b", "\"\\ufffd\\ufffd\"" },
	{ "a surrogate", "\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\ufffd\\ufffd\\ufffd\"" },
	{ "a character cut short", "a\xe2\x82", "a\\xe2\\x82", "\"a\\ufffd\\ufffd\"" },
	{ "a line separator", "\xe2\x80\xa8", "\\xe2\\x80\\xa8", "\"\\u2028\"" },
	{ "the end of a script", "\"</script><!--", "\"</script><!--", "\"\\\"\\u003c/script>\\u003c!--\"" },
};

static void test_escape(void **state)
{
	const struct escape_case *t = *state;
	AUTO_FREE char *shown = printable(t->raw);
	AUTO_FREE char *json = NULL;
	size_t size;
	FILE *out = open_memstream(&json, &size);

	write_json_string(out, t->raw);
	fclose(out);
	assert_string_equal(shown, t->printable);
	assert_string_equal(json, t->json);
}

/* Any bytes, with wide characters among them. */
static char *random_text(uint64_t *seed, size_t longest)
{
	size_t pieces = random_below(seed, longest + 1);
	char *text = prof_alloc(pieces + 1, strlen("語")), *end = text;

	while (pieces--) {
		uint64_t kind = random_below(seed, 8);

		if (kind == 0)
			end = stpcpy(end, "語");
		else
			*end++ = (char)(kind == 1 ? 1 + random_below(seed, 255) : 'a' + kind);
	}
	return text;
}

static void test_any_text_becomes_printable_and_fits(UNUSED_STATE)
{
	uint64_t seed = 1;

	for (int i = 0; i < ROUNDS; i++) {
		size_t columns = random_below(&seed, 40);
		AUTO_FREE char *raw = random_text(&seed, 40);
		AUTO_FREE char *shown = printable(raw);
		AUTO_FREE char *elided = text_elided(shown, columns);
		AUTO_FREE char *shortened = text_shortened(shown, columns);
		AUTO_FREE char *again = printable(elided);

		assert_in_range(text_columns(elided), 0, columns);
		assert_in_range(text_columns(shortened), 0, columns);
		assert_string_equal(again, elided);
		for (const char *at = shown; *at; at++)
			assert_true((unsigned char)*at >= ' ' && *at != 0x7f);
	}
}

static void test_units(UNUSED_STATE)
{
	assert_string_equal(show_duration(0).text, "0");
	assert_string_equal(show_duration(999).text, "999ns");
	assert_string_equal(show_duration(9996).text, "10.0us");
	assert_string_equal(show_duration(999600).text, "1.00ms");
	assert_string_equal(show_duration(312400000).text, "312ms");
	assert_string_equal(show_duration(1500000000000).text, "25.0min");
	assert_string_equal(show_duration(UINT64_MAX).text, "5124096h");
	assert_string_equal(show_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(show_count(100000).text, "100,000");
	assert_string_equal(show_share(1, 100000).text, "<0.1%");
	assert_string_equal(show_share(99999, 100000).text, "99.9%");
	assert_string_equal(show_share(5, 5).text, "100%");
	assert_string_equal(show_share(0, 0).text, "-");
	assert_string_equal(show_size(1024 * 1024 - 1).text, "1.0 MiB");
	assert_string_equal(show_amount(2, "library").text, "2 libraries");
	assert_string_equal(show_amount(2, "process").text, "2 processes");
}

static const struct column columns[] = {
	{ "time", "self", COLUMN_NUMBER, 0 }, { "time", "total", COLUMN_NUMBER, 1 },
	{ NULL, "unused", COLUMN_NUMBER, 0 }, { NULL, "library", COLUMN_TEXT, 2 },
	{ NULL, "name", COLUMN_NAME, 0 },
};

static char *printed(struct table *table, size_t width)
{
	char *text;
	size_t size;
	struct page page = { .out = open_memstream(&text, &size), .width = width, .cuts_names = true };

	table_finish(table, &page);
	fclose(page.out);
	return text;
}

static char *example_table(size_t width)
{
	struct table *table = table_new(columns, ARRAY_SIZE(columns));

	table_row(table, STYLE_PLAIN);
	table_cell(table, 0, "1ms");
	table_cell(table, 1, "12.5ms");
	table_cell(table, 3, "libfoo.so");
	table_cell(table, 4, "some::function_name");
	table_note(table, "(a note)");
	return printed(table, width);
}

static void test_a_narrow_page_drops_spare_columns(UNUSED_STATE)
{
	AUTO_FREE char *wide = example_table(80);
	AUTO_FREE char *narrow = example_table(40);

	assert_string_equal(wide, "--- time ---\n"
	                          "self   total  library    name\n"
	                          " 1ms  12.5ms  libfoo.so  some::function_name (a note)\n");
	assert_string_equal(narrow, "--- time ---\n"
	                            "self   total  name\n"
	                            " 1ms  12.5ms  some::function_name\n"
	                            "                (a note)\n");
}

static void test_any_table_fits_its_page(UNUSED_STATE)
{
	uint64_t seed = 2;

	for (int i = 0; i < ROUNDS; i++) {
		size_t width = PAGE_MIN_WIDTH + random_below(&seed, 100);
		struct table *table = table_new(columns, ARRAY_SIZE(columns));
		AUTO_FREE char *library = random_text(&seed, 60);
		AUTO_FREE char *name = random_text(&seed, 120);
		AUTO_FREE char *note = random_text(&seed, 120);

		table_row(table, STYLE_PLAIN);
		table_figure(table, 0, show_duration(random_next(&seed)));
		table_figure(table, 1, show_count(random_next(&seed)));
		table_cell(table, 3, "%s", library);
		table_cell(table, 4, "%s", name);
		table_note(table, "%s", note);
		table_indent(table, random_below(&seed, 200));
		table_rule(table);

		AUTO_FREE char *text = printed(table, width);
		for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
			assert_in_range(text_columns(line), 0, width);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_any_text_becomes_printable_and_fits),
		cmocka_unit_test(test_units),
		cmocka_unit_test(test_a_narrow_page_drops_spare_columns),
		cmocka_unit_test(test_any_table_fits_its_page),
	};
	struct CMUnitTest rows[ARRAY_SIZE(escape_cases)];

	page_set_locale();
	for (size_t i = 0; i < ARRAY_SIZE(escape_cases); i++)
		rows[i] = ROW_TEST(escape_cases[i].name, test_escape, &escape_cases[i]);
	return cmocka_run_group_tests(rows, NULL, NULL) + cmocka_run_group_tests(tests, NULL, NULL);
}
