#pragma once
int CountBlocks();   // in a shared folder
int OnALaterChip();  // in a source that is not built for this chip
