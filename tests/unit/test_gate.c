/* The host names of a viewer that listens beyond loopback, which no test should really do. */
#include "server/gate.h"
#include "unit.h"

static bool admits(const struct gate *gate, const char *host, const char *origin)
{
	struct tl_error *error = gate_check_site(gate, host, origin);
	bool admitted = !error;

	error_free(error);
	return admitted;
}

TEST(addresses_and_own_names_pass)
{
	const struct gate gate = { "", true, "lab.invalid", "board" };

	assert_true(admits(&gate, "192.0.2.1:80", "http://192.0.2.1:80"));
	assert_true(admits(&gate, "[2001:db8::1]:80", NULL));
	assert_true(admits(&gate, "LAB.invalid:80", NULL));
	assert_true(admits(&gate, "board", NULL));
	assert_false(admits(&gate, "board.site.invalid", NULL));
	assert_false(admits(&gate, "board", "http://192.0.2.1"));
	assert_false(admits(&gate, NULL, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(addresses_and_own_names_pass) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
