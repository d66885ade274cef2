package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// subscriptionHandlerOf returns the handler of a statement about a subscription, if it is one.
func subscriptionHandlerOf(node *pg.Node) (h handler, ok bool) {
	const kind, alterTag = pg.ObjectType_OBJECT_SUBSCRIPTION, "ALTER SUBSCRIPTION"
	alter := func(tag, name string, change func(*Command, *catalog.Subscription) error) handler {
		return handler{tag: tag, run: func(s *Command) error { return changeSubscription(s, name, change) }}
	}
	switch n := node.Node.(type) {
	case *pg.Node_CreateSubscriptionStmt:
		return handle("CREATE SUBSCRIPTION", createSubscription, n.CreateSubscriptionStmt), true
	case *pg.Node_DropSubscriptionStmt:
		return handle("DROP SUBSCRIPTION", dropSubscription, n.DropSubscriptionStmt), true
	case *pg.Node_AlterSubscriptionStmt:
		return alter(alterTag, n.AlterSubscriptionStmt.Subname, func(s *Command, sub *catalog.Subscription) error {
			return alterSubscription(s, sub, n.AlterSubscriptionStmt)
		}), true
	case *pg.Node_RenameStmt:
		stmt := n.RenameStmt
		return alter(alterTag, stmt.Object.GetString_().GetSval(), func(s *Command, sub *catalog.Subscription) error {
			sub.Name = stmt.Newname
			return needSubscriptionName(s, sub.Name)
		}), stmt.RenameType == kind
	case *pg.Node_AlterOwnerStmt:
		stmt := n.AlterOwnerStmt
		return alter(alterTag, stmt.Object.GetString_().GetSval(), func(s *Command, sub *catalog.Subscription) error {
			return s.giveTo(sub, stmt.Newowner)
		}), stmt.ObjectType == kind
	case *pg.Node_CommentStmt:
		stmt := n.CommentStmt
		return alter("COMMENT", stmt.Object.GetString_().GetSval(), func(_ *Command, sub *catalog.Subscription) error {
			sub.Comment = stmt.Comment
			return nil
		}), stmt.Objtype == kind
	}
	return handler{}, false
}

// findSubscription locks a name, and returns the subscription that has it, or nil.
func findSubscription(s *Command, name string) (*catalog.Subscription, error) {
	if err := s.lock(s.session().NameLock(0, "\x00subscription "+name), lock.AccessExclusive); err != nil {
		return nil, err
	}
	wanted := catalog.Name{Space: catalog.SubscriptionNames, Text: name}
	return catalog.FirstNamed[*catalog.Subscription](s.Catalog, wanted), nil
}

func needSubscriptionName(s *Command, name string) error {
	existing, err := findSubscription(s, name)
	if existing != nil {
		return pgerr.New(pgerr.DuplicateObject, `subscription "%s" already exists`, name)
	}
	return err
}

// openSubscription stops the follower of a subscription, and returns a copy of that. It returns nil if
// IF EXISTS skips it.
func openSubscription(s *Command, name string, ifExists bool) (*catalog.Subscription, error) {
	sub, err := findSubscription(s, name)
	switch {
	case err != nil:
		return nil, err
	case sub == nil:
		return nil, s.orSkip(ifExists, pgerr.New(pgerr.UndefinedObject, `subscription "%s" does not exist`, name))
	case !s.isSuperuser():
		return nil, denied("must be owner of subscription %s", name)
	}
	s.HoldFollower(sub.OID)
	s.refresh()
	return catalog.Get[*catalog.Subscription](s.Catalog, sub.OID).Clone(), nil
}

func changeSubscription(s *Command, name string, change func(*Command, *catalog.Subscription) error) error {
	sub, err := openSubscription(s, name, false)
	if err == nil {
		err = change(s, sub)
	}
	if err == nil {
		s.session().Put(s.Txn, sub, false)
	}
	return err
}

func createSubscription(s *Command, stmt *pg.CreateSubscriptionStmt) error {
	sub := &catalog.Subscription{
		Name: stmt.Subname, Connection: stmt.Conninfo, Slot: stmt.Subname,
		Origin: "any", Streaming: "p", SynchronousCommit: "off", PasswordRequired: true,
	}
	options, err := readSubscriptionOptions(sub, stmt.Options,
		append([]string{"connect", "enabled", "create_slot", "copy_data"}, subscriptionSettings...))
	if err != nil {
		return err
	}
	if err := options.settle(sub); err != nil {
		return err
	}
	if options.on("create_slot") {
		if err := s.outsideBlock("CREATE SUBSCRIPTION ... WITH (create_slot = true)"); err != nil {
			return err
		}
	}
	// It makes the server connect to any address, with the server's own files for passwords and keys.
	if !s.isSuperuser() {
		return denied("permission denied to create subscription").WithDetail("Only a superuser may create subscriptions.")
	}
	if err := needSubscriptionName(s, sub.Name); err != nil {
		return err
	}
	if err := replica.CheckConnection(sub.Connection); err != nil {
		return err
	}
	if err := addPublications(sub, stmt.Publication); err != nil {
		return err
	}
	sub.OID = s.session().NewOID()
	progress := &catalog.Progress{OID: s.session().NewOID()}
	sub.Progress = progress.OID
	if options.on("connect") {
		err = subscribe(s, sub, progress, options)
	} else {
		s.Notice(pgerr.New(pgerr.Warning, "subscription was created, but is not connected").WithHint(
			"To initiate replication, you must manually create the replication slot, enable the subscription, " +
				"and refresh the subscription."))
	}
	if err != nil {
		return err
	}
	s.HoldFollower(sub.OID)
	s.session().Put(s.Txn, sub, false)
	s.session().Put(s.Txn, progress, false)
	return nil
}

// subscribe makes the slot last, as nothing would drop that if the statement failed after it.
func subscribe(s *Command, sub *catalog.Subscription, progress *catalog.Progress, options subscriptionOptions) error {
	source, err := replica.Connect(s.Context.Context, sub.Connection)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := refreshTables(s, sub, source, options); err != nil || !options.on("create_slot") {
		return err
	}
	position, err := source.CreateSlot(s.Context.Context, sub.Slot)
	if err == nil {
		progress.Position = uint64(position)
		s.notice(pgerr.SuccessfulCompletion, `created replication slot "%s" on publisher`, sub.Slot)
	}
	return err
}

// refreshTables gives a subscription the tables that its publications now have.
func refreshTables(s *Command, sub *catalog.Subscription, source *replica.Source, options subscriptionOptions) error {
	missing, err := source.MissingPublications(s.Context.Context, sub.Publications)
	if err != nil {
		return err
	}
	for _, name := range missing {
		s.notice(pgerr.Warning, `publication "%s" does not exist on the publisher`, name)
	}
	published, err := source.Published(s.Context.Context, sub.Publications)
	if err != nil {
		return err
	}
	before := sub.Tables
	sub.Tables = nil
	for _, t := range published {
		at := slices.IndexFunc(before, func(old catalog.FollowedTable) bool {
			return old.Schema == t.Schema && old.Name == t.Name && s.Catalog.ByOID(old.Table) != nil
		})
		if at >= 0 {
			sub.Tables = append(sub.Tables, before[at])
			continue
		}
		r, err := openNewFollower(s, sub, t, options.on("copy_data") && !options[replaceRows])
		if err != nil {
			return err
		}
		followed := catalog.FollowedTable{Table: r.OID, Schema: t.Schema, Name: t.Name}
		if !options.on("copy_data") {
			followed.Shape = t.Shape()
		}
		sub.Tables = append(sub.Tables, followed)
	}
	return nil
}

// openNewFollower returns the local table for one of the source's, once its writers have finished.
func openNewFollower(s *Command, sub *catalog.Subscription, t *replica.Table, mustBeEmpty bool,
) (*catalog.Relation, error) {
	f, err := s.open(&pg.RangeVar{Schemaname: t.Schema, Relname: t.Name, Location: -1}, lock.ShareRowExclusive)
	if err != nil {
		return nil, err
	}
	if f.kind() != plan.OrdinaryTable || f.Temporary {
		return nil, f.unsuitable(`cannot use relation "%s.%s" as logical replication target`, t.Schema, t.Name)
	}
	tree, err := lockTree(s, f.Relation, lock.ShareRowExclusive)
	if err != nil {
		return nil, err
	}
	for _, r := range tree {
		if other := s.Catalog.SubscriptionOf(r); other != nil && other.OID != sub.OID {
			return nil, pgerr.Unsupported("a second subscription to a table").
				WithDetail(`Table "%s" follows subscription "%s".`, r.Name, other.Name)
		}
		if mustBeEmpty && r.Stored() && s.View.Rows(r.Storage()) > 0 {
			return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, `table "%s" is not empty`, r.Name).
				WithHint("Use copy_data = replace to give up its rows, or copy_data = false to keep them.")
		}
	}
	return f.Relation, nil
}

func addPublications(sub *catalog.Subscription, nodes []*pg.Node) error {
	names := parser.Names(nodes)
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return pgerr.New(pgerr.DuplicateObject, `publication name "%s" used more than once`, name)
		}
		if slices.Contains(sub.Publications, name) {
			return pgerr.New(pgerr.DuplicateObject, `publication "%s" is already in subscription "%s"`, name, sub.Name)
		}
		sub.Publications = append(sub.Publications, name)
	}
	return nil
}

func dropPublications(sub *catalog.Subscription, nodes []*pg.Node) error {
	for _, name := range parser.Names(nodes) {
		at := slices.Index(sub.Publications, name)
		if at < 0 {
			return pgerr.New(pgerr.InvalidObjectDefinition, `publication "%s" is not in subscription "%s"`, name, sub.Name)
		}
		sub.Publications = slices.Delete(sub.Publications, at, at+1)
	}
	if len(sub.Publications) == 0 {
		return pgerr.New(pgerr.InvalidObjectDefinition, "cannot drop all the publications from a subscription")
	}
	return nil
}

func notReady(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, format, args...)
}

func alterSubscription(s *Command, sub *catalog.Subscription, stmt *pg.AlterSubscriptionStmt) error {
	switch stmt.Kind {
	case pg.AlterSubscriptionType_ALTER_SUBSCRIPTION_CONNECTION:
		sub.Connection = stmt.Conninfo
		return replica.CheckConnection(sub.Connection)
	case pg.AlterSubscriptionType_ALTER_SUBSCRIPTION_OPTIONS:
		_, err := readSubscriptionOptions(sub, stmt.Options, subscriptionSettings)
		if err == nil && sub.Enabled && sub.Slot == "" {
			return notReady("cannot set slot_name = NONE for enabled subscription")
		}
		return err
	case pg.AlterSubscriptionType_ALTER_SUBSCRIPTION_ENABLED:
		sub.Enabled = !optionIsOff(stmt.Options[0].GetDefElem())
		if sub.Enabled && sub.Slot == "" {
			return notReady("cannot enable subscription that does not have a slot name")
		}
		return nil
	case pg.AlterSubscriptionType_ALTER_SUBSCRIPTION_SKIP:
		_, err := readSubscriptionOptions(sub, stmt.Options, []string{"lsn"})
		reached := catalog.Get[*catalog.Progress](s.Catalog, sub.Progress).Position
		if err == nil && sub.Skip != 0 && sub.Skip < reached {
			return invalid("skip WAL location (LSN %s) must be greater than origin LSN %s",
				replica.LSN(sub.Skip), replica.LSN(reached))
		}
		return err
	}
	return alterPublications(s, sub, stmt)
}

// alterPublications runs REFRESH, SET, ADD and DROP PUBLICATION.
func alterPublications(s *Command, sub *catalog.Subscription, stmt *pg.AlterSubscriptionStmt) error {
	command, allowed := "ALTER SUBSCRIPTION with refresh", []string{"copy_data", "refresh"}
	if stmt.Kind == pg.AlterSubscriptionType_ALTER_SUBSCRIPTION_REFRESH {
		command, allowed = "ALTER SUBSCRIPTION ... REFRESH", allowed[:1]
	}
	options, err := readSubscriptionOptions(sub, stmt.Options, allowed)
	if err != nil {
		return err
	}
	switch stmt.Kind {
	case pg.AlterSubscriptionType_ALTER_SUBSCRIPTION_SET_PUBLICATION:
		sub.Publications = nil
		err = addPublications(sub, stmt.Publication)
	case pg.AlterSubscriptionType_ALTER_SUBSCRIPTION_ADD_PUBLICATION:
		err = addPublications(sub, stmt.Publication)
	case pg.AlterSubscriptionType_ALTER_SUBSCRIPTION_DROP_PUBLICATION:
		err = dropPublications(sub, stmt.Publication)
	}
	if err != nil || !options.on("refresh") {
		return err
	}
	if !sub.Enabled {
		return notReady("%s is not allowed for disabled subscriptions", command)
	}
	if err := s.outsideBlock(command); err != nil {
		return err
	}
	source, err := replica.Connect(s.Context.Context, sub.Connection)
	if err != nil {
		return err
	}
	defer source.Close()
	return refreshTables(s, sub, source, options)
}

func dropSubscription(s *Command, stmt *pg.DropSubscriptionStmt) error {
	sub, err := openSubscription(s, stmt.Subname, stmt.MissingOk)
	if sub == nil {
		return err
	}
	if sub.Slot != "" {
		if err := s.outsideBlock("DROP SUBSCRIPTION"); err != nil {
			return err
		}
		if err := dropSlot(s, sub); err != nil {
			return err
		}
	}
	if err := s.session().Remove(s.Txn, s.wait(), &catalog.Progress{OID: sub.Progress}); err != nil {
		return err
	}
	return s.session().Remove(s.Txn, s.wait(), sub)
}

func dropSlot(s *Command, sub *catalog.Subscription) error {
	source, err := replica.Connect(s.Context.Context, sub.Connection)
	if err != nil {
		return pgerr.From(err).WithHint("Use ALTER SUBSCRIPTION ... DISABLE to disable the subscription, and then use " +
			"ALTER SUBSCRIPTION ... SET (slot_name = NONE) to disassociate it from the slot.")
	}
	defer source.Close()
	found, err := source.DropSlot(s.Context.Context, sub.Slot)
	switch {
	case err != nil:
	case found:
		s.notice(pgerr.SuccessfulCompletion, `dropped replication slot "%s" on publisher`, sub.Slot)
	default:
		s.notice(pgerr.Warning, `replication slot "%s" does not exist on publisher`, sub.Slot)
	}
	return err
}

// checkNoSubscriptions keeps a database from being dropped while its slots hold back the logs of other servers.
func checkNoSubscriptions(s *Command, database *catalog.Database) error {
	var names []string
	for _, sub := range catalog.AllIn[*catalog.Subscription](s.Catalog, database.OID) {
		names = append(names, sub.Name)
	}
	if names == nil {
		return nil
	}
	return pgerr.New(pgerr.ObjectInUse, `database "%s" is being used by logical replication subscription`, database.Name).
		WithDetail("It has the subscriptions: %s.", strings.Join(names, ", "))
}
