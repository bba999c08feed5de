"""The same work on other stacks. The product never imports these, nor what they need."""
