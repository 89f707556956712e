#define BOOST_TEST_MODULE randlang
#define BOOST_TEST_NO_MAIN
#define BOOST_TEST_ALTERNATIVE_INIT_API
#include <boost/test/included/unit_test.hpp>

#include "randlang/numeric/isa.hpp"

int main(int count, char** arguments) {
  constexpr int kSkipped = 77;  // as CMakeLists.txt tells CTest
  const char* wanted = std::getenv("RANDLANG_ISA");
  if (wanted && std::string_view(wanted) != name(randlang::active_isa())) return kSkipped;
  return boost::unit_test::unit_test_main(init_unit_test, count, arguments);
}
