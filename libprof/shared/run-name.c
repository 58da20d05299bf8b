#include "libprof/shared/run-name.h"

enum {
	DAY = 24 * 60 * 60
};

static char *put_digits(char *at, uint32_t value, unsigned base, unsigned width)
{
	for (unsigned i = width; i > 0; i--, value /= base)
		at[i - 1] = "0123456789abcdef"[value % base];
	return at + width;
}

static unsigned days_in_year(unsigned year)
{
	return 365 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static unsigned days_in_month(unsigned year, unsigned month)
{
	if (month == 2)
		return 28 + days_in_year(year) - 365;
	return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

/* As the decimal number YYYYMMDD. */
static uint32_t date_of(uint32_t days)
{
	unsigned year = 1970, month = 1;

	while (days >= days_in_year(year))
		days -= days_in_year(year++);
	while (days >= days_in_month(year, month))
		days -= days_in_month(year, month++);
	return year * 10000 + month * 100 + days + 1;
}

void run_name_make_up(char name[RUN_NAME_MADE_UP_SIZE], uint32_t unix_seconds, uint32_t salt)
{
	uint32_t seconds = unix_seconds % DAY;
	char *at = put_digits(name, date_of(unix_seconds / DAY), 10, 8);

	*at++ = '-';
	at = put_digits(at, seconds / 3600 * 10000 + seconds / 60 % 60 * 100 + seconds % 60, 10, 6);
	*at++ = '-';
	at = put_digits(at, salt & ((1U << RUN_NAME_SALT_BITS) - 1), 16, 7);
	*at = '\0';
}

bool run_name_is_valid(const char *name)
{
	for (unsigned length = 0; name[length]; length++)
		if (name[length] == '/' || length == RUN_NAME_MAX)
			return false;
	return name[0] && name[0] != '.';
}
