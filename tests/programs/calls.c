/* Stops in `leaf`, by the route that its argument names. Tests find lines by their comments. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

volatile int count;

INLINED void innermost(void)
{
	__asm__ volatile("ud2"); /* in innermost */
}

INLINED void inner(void)
{
	innermost(); /* in inner */
	count++;
}

CALLED void leaf(void)
{
	count++;
	inner(); /* in leaf */
}

CALLED void realigned(int size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *more = alloca(size);

	aligned[0] = more[0] = 1;
	leaf(); /* in realigned */
	count += aligned[0];
}

static int compare(const void *a, const void *b)
{
	leaf();
	return *(const int *)a - *(const int *)b;
}

static void handler(int number)
{
	leaf();
	count += number;
}

/* It has a frame pointer and no unwinding rules. */
void undescribed(void);
__asm__(".pushsection .text\n"
	".globl undescribed\n"
	".type undescribed, @function\n"
	"undescribed: push %rbp; mov %rsp, %rbp; sub $32, %rsp; call leaf; leave; ret\n"
	".size undescribed, . - undescribed\n"
	".popsection");

int main(int argc, char **argv)
{
	int numbers[] = { 2, 1 };

	signal(SIGUSR1, handler);
	if (!strcmp(argv[1], "library"))
		qsort(numbers, 2, sizeof(int), compare);
	else if (!strcmp(argv[1], "signal"))
		raise(SIGUSR1);
	else if (!strcmp(argv[1], "undescribed"))
		undescribed();
	else
		realigned(argc * 100); /* in main */
	return count;
}
