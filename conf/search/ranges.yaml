# Only the ranges on the command line, such as 'model.l2=tag(log,interval(0.1,100))'.
trials: 30
pruning: true  # end a trial whose validation loss is behind that of most earlier ones
model: null  # unless model= names another
space: {}
