#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace shapes
{
template <typename T> struct Box {
	T side;

	__attribute__((always_inline)) T area(int scale) const
	{
		__asm__ volatile("ud2");
		return side * side * scale;
	}
	__attribute__((noinline)) bool operator<(const Box &other) const
	{
		return area(1) < other.side;
	}
};
}

int main(int argc, char **argv)
{
	std::map<std::string, int> seen{ { argv[0], argc } };
	std::vector<shapes::Box<long> > boxes{ { 3 }, { argc }, { seen["x"] } };

	std::sort(boxes.begin(), boxes.end());
	return boxes[0].side;
}
