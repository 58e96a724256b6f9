# Discovery in the helper process, its cache, and the diagnosis.
