struct Error {
	long code;
};

/* Counts its own destruction. */
struct Guard {
	long *destroyed;
	~Guard()
	{
		++*destroyed;
	}
};

typedef void Callback(long code, long *destroyed);

extern "C" {
long work(long x);
void fail(long code, long *destroyed);
void rethrower(Callback *callback, long code, long *destroyed);
}
