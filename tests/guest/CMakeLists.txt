# Living in another program: fork, exit, dlclose, setuid and signals.
