#define BOOST_TEST_MODULE randlang
#include <boost/test/included/unit_test.hpp>
