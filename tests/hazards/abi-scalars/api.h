struct pair {
	double a, b;
};
struct mixed {
	long a;
	double b;
};
struct big {
	long v[40];
};

double many(long, long, long, long, long, long, long, long, long, double, double, double, double, double,
            double, double, double, double, double);
double sum_doubles(int count, ...);
long double third(long double);
_Complex long double rotate(long double, long double);
struct pair make_pair(double);
struct mixed make_mixed(long);
struct big reverse(struct big);
__int128 widen(__int128, long);
