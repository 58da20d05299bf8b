/* tools/report/actions.h: the things that soprof-report can be asked to do. Each writes to OUTPUT and returns
 * the exit status, with ERR filled unless that is STATUS_OK. */
#ifndef TOOLS_REPORT_ACTIONS_H
#define TOOLS_REPORT_ACTIONS_H

#include "tools/print/output.h"
#include "tools/report/options.h"

enum status run_report(const struct options *options, struct output *output, struct prof_error *err);
enum status run_diff(const struct options *options, struct output *output, struct prof_error *err);
enum status run_window(const struct options *options, struct output *output, struct prof_error *err);
enum status run_watch(const struct options *options, struct output *output, struct prof_error *err);
enum status run_list(const struct options *options, struct output *output, struct prof_error *err);
enum status run_collect(const struct options *options, struct output *output, struct prof_error *err);

/* The file's name may follow from the run's, so this one opens its own output. */
enum status run_pack(const struct options *options, struct prof_error *err);

/* Waits out --window, then packs what happened in it. */
bool pack_window(const struct options *options, struct prof_options load, FILE *out, struct prof_error *err);

/* The PROFILE operands, or the default folder if there are none. */
struct prof_strings profiles_or_default(const struct options *options);

/* prof_load(), with progress on a terminal. */
struct profile *load_profile(struct prof_strings paths, struct prof_options load, struct prof_error *err);

/* Whether PROFILE has folded away a part of the Python interpreter that OPTIONS name. */
bool asks_for_interpreter(const struct options *options, const struct profile *profile);

/* load_profile(), and once more without folding if so. */
struct profile *load_for_view(const struct options *options, struct prof_strings paths,
                              struct prof_options load, struct prof_error *err);

/* Writes PROFILE, and DIFF if that is not NULL, in the format that OPTIONS chose. */
bool present(const struct options *options, const struct profile *profile, const struct diff *diff,
             struct output *output, struct prof_error *err);

#endif
