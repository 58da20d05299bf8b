/* src/setup/process-tree.h: what a process hands down to all its descendants, without a trace in the
 * environment. It travels in the soft RLIMIT_LOCKS, which Linux inherits but does not enforce. */
#ifndef SRC_SETUP_PROCESS_TREE_H
#define SRC_SETUP_PROCESS_TREE_H

#include "libprof/shared/run-name.h"
#include "src/base/text.h"

struct process_tree {
	bool inherited; /* from a parent, or from an earlier program of this process */
	bool is_root;   /* it began in this process */
	char name[RUN_NAME_MADE_UP_SIZE];
};

extern struct process_tree process_tree;

/* Joins a tree or begins one. Does nothing the second time. */
void process_tree_start(void);

/* Begins another, because the name turned out to be taken. */
void process_tree_rename(void);

enum complaint {
	COMPLAINT_SETTINGS,
	COMPLAINT_FOLDER,
};

/* Says one line, unless an ancestor has made that complaint: a script must not repeat it for each command. */
void process_tree_complain(enum complaint kind, const char *const *strings);
#define COMPLAIN(kind, ...) process_tree_complain((kind), TEXT_LIST(__VA_ARGS__))

#endif
