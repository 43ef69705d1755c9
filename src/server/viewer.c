#include "server/viewer.h"

#include "server/queries.h"

struct tl_error *viewer_open(struct viewer *viewer)
{
	viewer->resources.cancel = &viewer->closing;
	TRY(query_list_new(&viewer->queries));
	return NULL;
}

void viewer_close(struct viewer *viewer)
{
	viewer->closing.requested = true;
	query_list_free(viewer->queries);
}
