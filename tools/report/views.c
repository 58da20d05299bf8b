#include "tools/report/view.h"

#include "tools/report/json.h"
#include "tools/report/text.h"

const struct view views[] = {
	{ "text", ".txt", "tables for people (the default)", VIEW_SHOWS_DIFF | VIEW_SHOWS_CAVEATS,
	  write_text },
	{ "json", ".json", "every figure, for scripts", VIEW_SHOWS_DIFF | VIEW_SHOWS_CAVEATS, write_json },
	{ 0 },
};
