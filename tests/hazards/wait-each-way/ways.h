struct way {
	const char *name, *kind;
	void (*wait)(void);
	/* Unless the wait has a time limit, another thread runs these before and during it. */
	void (*hold)(void), (*wake)(void);
};

/* Ends with a NULL name. */
extern const struct way ways[];

void prepare(void);
void copy_by_calls(void), copy_by_messages(void), copy_by_stream(void);
